import type { ConfigValues } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { quote } from '../../contract/text/words.ts';
import type { Model } from '../../records/entities/model.ts';
import type { User } from '../../records/entities/user.ts';
import { type ModelOptions, matching } from './option.ts';

export const LXD_OPTIONS = {
  project: {
    type: 'string',
    default: 'default',
    description: "On LXD, the project of the model's instances. It is fixed when the model is added.",
    check: matching(/^[A-Za-z\d][\w.-]{0,62}$/, "a project's name"),
  },
  'image-metadata-url': {
    type: 'string',
    default: '',
    description:
      'On LXD, a simplestreams server that is asked for images before the public one. Only controller admins set it.',
    check: checkImageServer,
    mayHoldCredentials: true,
  },
} as const satisfies ModelOptions;

function checkImageServer(text: string): void {
  if (text === '' || (/^https:\/\/\S+$/.test(text) && URL.canParse(text))) return;
  throw new WispError('invalid-request', `${quote(text)} is not an HTTPS URL`);
}

/** Call it before `model.config` is replaced. */
export function checkLxdChanges(model: Model, config: ConfigValues, user: User): void {
  if (!user.superuser && config['image-metadata-url'] !== model.config['image-metadata-url']) {
    const cause =
      "only controller admins may change image-metadata-url, since LXD unpacks images as its host's root";
    throw new WispError('forbidden', cause, 'Ask a controller admin to do it.');
  }
  const [before, after] = [model.config, config].map(({ project = LXD_OPTIONS.project.default }) => project);
  if (before === after) return;
  throw new WispError(
    'refused',
    `the model is in project ${before}`,
    'Add another with --config project=NAME.',
  );
}
