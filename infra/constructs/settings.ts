import { CfnParameter, CfnRule, type Duration, Fn } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { messageOf } from '../../shared/contract/errors.ts';
import {
  CONTROLLER_SETTINGS,
  LOCAL_CLOUD_SETTING,
  parseControllerSetting,
} from '../../shared/contract/stack/settings.ts';
import { formatDuration, LONGEST_DURATION } from '../../shared/contract/text/duration.ts';
import { durationPattern } from './duration-pattern.ts';

type PropOf<Name extends keyof typeof CONTROLLER_SETTINGS> = Uncapitalize<
  (typeof CONTROLLER_SETTINGS)[Name]['parameter']
>;

/** Each of the controller's settings in camel case, such as `destroyTimeout`. */
export type WispSettings = { readonly [Name in keyof typeof CONTROLLER_SETTINGS as PropOf<Name>]?: Duration };

/** The template's parameters, and the Lambda variables that carry them. */
export class Settings extends Construct {
  readonly variables: Record<string, string> = {};

  constructor(scope: Construct, id: string, fixed: WispSettings = {}) {
    super(scope, id);
    const unused = new Map<string, Duration | undefined>(Object.entries(fixed));
    for (const [name, setting] of Object.entries(CONTROLLER_SETTINGS)) {
      const prop = setting.parameter.replace(/^./, (initial) => initial.toLowerCase());
      const duration = unused.get(prop);
      unused.delete(prop);
      // As a parameter's default, a changed value would be ignored by the next deploy.
      if (duration) {
        this.variables[setting.variable] = checked(name, duration);
        continue;
      }
      const range = `${formatDuration(setting.minimum)} to ${formatDuration(LONGEST_DURATION)}`;
      this.expose(setting, {
        description: setting.description,
        allowedPattern: durationPattern(setting.minimum),
        constraintDescription: `must be empty or a duration from ${range}, written like 90s, 1.5m or 1h30m`,
      });
    }
    if (unused.size > 0) throw new Error(`cannot set ${[...unused.keys()].join(', ')}: no such setting`);
    const localCloud = this.expose(LOCAL_CLOUD_SETTING, { description: 'Set by the local host only.' });
    // Only CloudFormation evaluates rules, so this holds on AWS and nowhere else.
    new CfnRule(this, 'NoLocalCloud').addAssertion(
      Fn.conditionEquals(localCloud, ''),
      `${LOCAL_CLOUD_SETTING.parameter} must be empty on AWS`,
    );
  }

  private expose(
    names: { parameter: string; variable: string },
    props: { description: string; allowedPattern?: string; constraintDescription?: string },
  ): string {
    const parameter = new CfnParameter(this, names.parameter, { ...props, type: 'String', default: '' });
    parameter.overrideLogicalId(names.parameter);
    this.variables[names.variable] = parameter.valueAsString;
    return parameter.valueAsString;
  }
}

function checked(name: string, duration: Duration): string {
  try {
    const text = `${duration.toMilliseconds()}ms`;
    parseControllerSetting(name, text);
    return text;
  } catch (error) {
    throw new Error(`cannot set ${name}: ${messageOf(error)}`);
  }
}
