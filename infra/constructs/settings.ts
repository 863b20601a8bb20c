import {
  Aws,
  CfnCondition,
  CfnParameter,
  CfnRule,
  type Duration,
  Fn,
  Token,
  Tokenization,
} from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { messageOf } from '../../shared/contract/errors.ts';
import {
  CONTROLLER_SETTINGS,
  ISOLATION_SETTING,
  LOCAL_CLOUD_SETTING,
  parseControllerSetting,
} from '../../shared/contract/stack/settings.ts';
import {
  checkTemplateSetting,
  TEMPLATE_SETTINGS,
  type TemplateSettingName,
} from '../../shared/contract/stack/template-settings.ts';
import { formatDuration, LONGEST_DURATION } from '../../shared/contract/text/duration.ts';
import { durationPattern } from './duration-pattern.ts';

type PropOf<Name extends keyof typeof CONTROLLER_SETTINGS> = Uncapitalize<
  (typeof CONTROLLER_SETTINGS)[Name]['parameter']
>;

type Durations = { readonly [Name in keyof typeof CONTROLLER_SETTINGS as PropOf<Name>]?: Duration };

/** Each of the controller's settings in camel case, such as `destroyTimeout`. */
export type WispSettings = Durations & {
  /** Requests a second on each route of the API and the WebSocket. */
  readonly requestRate?: number;
  /** Requests at once on each route. */
  readonly requestBurst?: number;
  /** Is subscribed to the alarms. */
  readonly alarmEmail?: string;
};

/** Gives what `use` makes of a parameter's value, or `fallback` if that is empty. */
type Choice = (use: (value: string) => unknown, fallback: unknown) => unknown;
/** Gives a setting's number, or one derived from it. */
type Count = (derive?: (count: number) => number) => number;

const identity = (count: number): number => count;

/** The template's parameters, and the Lambda variables that carry them. */
export class Settings extends Construct {
  readonly variables: Record<string, string> = {};
  readonly throttle: { rateLimit: number; burstLimit: number };
  /** A hundred times the throttle's rate. */
  readonly hundredfoldRate: number;
  /** The alarm topic's `Subscription` property. */
  readonly alarmSubscriptions: unknown;

  constructor(scope: Construct, id: string, given: WispSettings = {}) {
    super(scope, id);
    const { requestRate, requestBurst, alarmEmail, ...fixed } = given;
    const rate = this.count('request-rate', requestRate);
    this.throttle = { rateLimit: rate(), burstLimit: this.count('request-burst', requestBurst)() };
    this.hundredfoldRate = rate(hundredfold);
    const subscribed = (Endpoint: string): object[] => [{ Protocol: 'email', Endpoint }];
    this.alarmSubscriptions = alarmEmail
      ? subscribed(checkedFixed('alarm-email', alarmEmail))
      : this.optional('alarm-email')(subscribed, Aws.NO_VALUE);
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
    this.expose(ISOLATION_SETTING, {
      description: 'Only for the local host.',
      allowedPattern: `^(${ISOLATION_SETTING.values.join('|')})?$`,
    });
    const localCloud = this.expose(LOCAL_CLOUD_SETTING, { description: 'Set by the local host only.' });
    // Only CloudFormation evaluates rules, so this holds on AWS and nowhere else.
    new CfnRule(this, 'NoLocalCloud').addAssertion(
      Fn.conditionEquals(localCloud, ''),
      `${LOCAL_CLOUD_SETTING.parameter} must be empty on AWS`,
    );
  }

  private count(name: TemplateSettingName, fixed: number | undefined): Count {
    if (fixed !== undefined) return (derive = identity) => derive(checkedFixed(name, fixed));
    const choose = this.optional(name);
    const fallback = Number(TEMPLATE_SETTINGS[name].onAws);
    return (derive = identity) =>
      Token.asNumber(choose((value) => derive(Token.asNumber(Token.asAny(value))), derive(fallback)));
  }

  /** The default is not the parameter's own, which a deploy would keep even if a later release changed it. */
  private optional(name: TemplateSettingName): Choice {
    const { parameter: id, description, pattern, rule } = TEMPLATE_SETTINGS[name];
    const parameter = new CfnParameter(this, id, {
      description,
      default: '',
      allowedPattern: `^(${pattern})?$`,
      constraintDescription: `must be empty or ${rule}`,
    });
    parameter.overrideLogicalId(id);
    const isEmpty = new CfnCondition(this, `No${id}`, { expression: Fn.conditionEquals(parameter, '') });
    return (use, fallback) => Fn.conditionIf(isEmpty.logicalId, fallback, use(parameter.valueAsString));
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

/** CloudFormation cannot multiply, but it can append digits. */
function hundredfold(count: number): number {
  if (!Token.isUnresolved(count)) return count * 100;
  return Token.asNumber(Token.asAny(Fn.join('', [Tokenization.stringifyNumber(count), '00'])));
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

/** A token, such as the value of the user's own parameter, is known only to CloudFormation. */
function checkedFixed<Value>(name: TemplateSettingName, value: Value): Value {
  try {
    if (!Token.isUnresolved(value)) checkTemplateSetting(name, String(value));
    return value;
  } catch (error) {
    throw new Error(`cannot set ${name}: ${messageOf(error)}`);
  }
}
