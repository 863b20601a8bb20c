/** The commands that a controller may suggest which take `-c`, since they name no model with `-m`. */
export const CONTROLLER_COMMANDS = [
  'add-credential',
  'add-user',
  'clouds',
  'credentials',
  'events',
  'find-offers',
  'forget-leftover',
  'grant',
  'leftovers',
  'models',
  'remote-controllers',
  'remove-offer',
  'reset-user',
  'retry-leftover',
  'show-offer',
  'update-credential',
  'update-remote-controller',
];

const BEFORE_MODEL = /( -m |\bwisp (?:destroy|show)-model )(?=[a-z0-9])/g;
const CONTROLLER_COMMAND = new RegExp(`\\bwisp (?:${CONTROLLER_COMMANDS.join('|')})(?![\\w-]| -m )`, 'g');

/**
 * Names the controller in each command of `text`, given a `prefix` such as `prod:`. A controller does not know what
 * this client calls it, so what it suggests would otherwise act on the current one.
 */
export function qualifyCommand(text: string, prefix: string): string {
  if (prefix === '') return text;
  return text
    .replace(BEFORE_MODEL, `$1${prefix}`)
    .replace(CONTROLLER_COMMAND, `$& -c ${prefix.slice(0, -1)}`);
}
