// The commands and flags of Juju 3.6 that Wisp lacks. Each is answered by name, with what to do instead.

export interface FlagGap {
  /** Separated by spaces. A flag that takes a value ends in `=`. */
  flags: string;
  /** The commands, separated by spaces. `*` is any command that has no such flag of its own. */
  of: string;
  /** `refuse` ends the command, `warn` goes on without the flag, and `accept` is for what Wisp does anyway. */
  answer: 'refuse' | 'warn' | 'accept';
  reason: string;
}

const NO_MACHINE = 'A Wisp controller has no machine.';
const NO_SPACES = 'Wisp has no spaces, subnets or firewall rules of its own.';
const NO_CLIENT_CLOUDS = 'Clouds and credentials are kept by the controller only.';
const NO_DEFAULTS = 'Set it on each model, with "wisp model-config" or "wisp set-model-constraints".';
const TOKENS = 'Users have tokens and no passwords; see "wisp register" and "wisp reset-user".';

/** Names, with what to do instead. */
export const MISSING_COMMANDS: [names: string, reason: string][] = [
  ['enable-ha', NO_MACHINE],
  ['run-action', 'As in Juju 3, it is "wisp run".'],
  ['upgrade-charm', 'As in Juju 3, it is "wisp refresh".'],
  ['controller-config', 'Give settings to "wisp bootstrap" or "wisp upgrade-controller" with --config.'],
  [
    'create-backup download-backup',
    "On AWS the table has point-in-time recovery. Locally, copy a stopped controller's directory.",
  ],
  ['enable-destroy-controller', 'Run "wisp enable-command" in each model.'],
  ['migrate', 'Use "wisp export-bundle", and deploy it on the other controller.'],
  ['model-defaults model-default', NO_DEFAULTS],
  ['set-credential', 'Change the values of the one that it has, with "wisp update-credential".'],
  ['upgrade-model sync-agent-binary', 'Use "wisp upgrade-controller".'],
  ['upgrade-machine set-application-base', 'Deploy again with --base.'],
  [
    'debug-hooks debug-hook debug-code',
    'Use "wisp exec --unit", which has the hook tools, and "wisp resolved".',
  ],
  ['import-filesystem', 'Storage can be made, detached and attached again, but not imported.'],
  [
    'bind spaces list-spaces show-space add-space rename-space remove-space move-to-space reload-spaces',
    NO_SPACES,
  ],
  ['subnets list-subnets firewall-rules list-firewall-rules set-firewall-rule', NO_SPACES],
  [
    'secret-backends list-secret-backends show-secret-backend add-secret-backend update-secret-backend remove-secret-backend',
    "Secrets are kept in the controller's table, encrypted.",
  ],
  ['update-k8s', 'Remove it and add it again, or use "wisp update-credential".'],
  [
    'update-public-clouds regions list-regions default-region',
    'Give the region as in "wisp add-model NAME CLOUD/REGION".',
  ],
  ['grant-cloud revoke-cloud', 'Access is granted on the controller, models and offers, with "wisp grant".'],
  ['show-credential show-credentials', 'Its values are never shown; "wisp credentials" lists the rest.'],
  ['autoload-credentials default-credential', 'Use "wisp add-credential" and "wisp add-model --credential".'],
  ['login logout change-user-password', TOKENS],
  ['show-user', 'Use "wisp users" or "wisp whoami".'],
  ['enable-user disable-user', 'Use "wisp reset-user", which ends their token, or "wisp remove-user".'],
  ['import-ssh-key', 'Fetch the key yourself, and give it to "wisp add-ssh-key".'],
  ['get-annotations set-annotations', 'Bundles set annotations, and "wisp export-bundle" shows them.'],
  ['help-action-commands help-hook-commands help-tool documentation', 'See "wisp help" and docs/charms.md.'],
  ['agree agreements list-agreements', "Wisp does not check a charm's terms."],
  ['metrics collect-metrics set-meter-status payloads list-payloads', 'Wisp has no metrics or payloads.'],
];

export const FLAG_GAPS: FlagGap[] = [
  { of: '*', flags: '--no-color', answer: 'accept', reason: 'Output has no colour.' },
  { of: '*', flags: '--utc', answer: 'accept', reason: 'Times are in UTC.' },
  { of: '*', flags: '-B --no-browser-login', answer: 'accept', reason: 'Signing in needs no browser.' },
  { of: '*', flags: '--color', answer: 'warn', reason: 'Output has no colour.' },
  {
    of: '*',
    flags: '--debug --verbose --show-log --logging-config= -q --quiet',
    answer: 'warn',
    reason: 'The CLI has one level of detail.',
  },
  { of: '*', flags: '-o= --output=', answer: 'refuse', reason: 'Redirect standard output.' },
  { of: '*', flags: '--client', answer: 'refuse', reason: NO_CLIENT_CLOUDS },
  {
    of: 'bootstrap',
    flags:
      '--bootstrap-base= --bootstrap-series= --bootstrap-image= --bootstrap-constraints= --to= --metadata-source= --force',
    answer: 'warn',
    reason: NO_MACHINE,
  },
  {
    of: 'bootstrap',
    flags:
      '--agent-version= --auto-upgrade --build-agent --controller-charm-channel= --controller-charm-path= --db-snap= --db-snap-asserts= --keep-broken',
    answer: 'refuse',
    reason: NO_MACHINE,
  },
  {
    of: 'bootstrap',
    flags: '--constraints= --model-default= --add-model=',
    answer: 'refuse',
    reason: NO_DEFAULTS,
  },
  {
    of: 'bootstrap',
    flags: '--credential=',
    answer: 'refuse',
    reason: "On AWS it uses the SDK's own credentials.",
  },
  {
    of: 'bootstrap',
    flags: '--clouds --regions=',
    answer: 'refuse',
    reason: 'The clouds are local, localhost, aws[/REGION] and manual/HOST.',
  },
  {
    of: 'bootstrap',
    flags: '--storage-pool=',
    answer: 'refuse',
    reason: `${NO_MACHINE} Give a model its pools with "wisp create-storage-pool".`,
  },
  { of: 'kill-controller', flags: '-t= --timeout=', answer: 'warn', reason: 'It waits for no model.' },
  {
    of: 'controllers',
    flags: '--refresh --managed',
    answer: 'warn',
    reason: 'It lists what this client knows.',
  },
  { of: 'show-controller', flags: '--show-password', answer: 'refuse', reason: TOKENS },
  {
    of: 'add-cloud',
    flags: '--credential= --target-controller= --force',
    answer: 'refuse',
    reason: 'Add the cloud, and then run "wisp add-credential".',
  },
  {
    of: 'add-credential update-credential',
    flags: '--region=',
    answer: 'warn',
    reason: 'A credential serves every region.',
  },
  {
    of: 'update-credential remove-credential',
    flags: '--force',
    answer: 'refuse',
    reason: 'A credential that is in use stays, so that its resources can be removed.',
  },
  {
    of: 'credentials',
    flags: '--show-secrets',
    answer: 'refuse',
    reason: "A credential's values are never shown.",
  },
  { of: 'clouds models users', flags: '--all', answer: 'accept', reason: 'All that you may see are listed.' },
  { of: 'models', flags: '--user= --uuid', answer: 'refuse', reason: 'Use --format json.' },
  { of: 'models users', flags: '--exact-time', answer: 'accept', reason: 'Times are exact.' },
  {
    of: 'add-model',
    flags: '--owner= --target-controller=',
    answer: 'refuse',
    reason: 'Make it, and then run "wisp grant USER admin MODEL".',
  },
  {
    of: 'model-config',
    flags: '--ignore-read-only-fields',
    answer: 'accept',
    reason: 'No setting is read-only.',
  },
  { of: 'deploy refresh', flags: '--bind=', answer: 'refuse', reason: NO_SPACES },
  { of: 'expose', flags: '--to-spaces=', answer: 'refuse', reason: NO_SPACES },
  { of: 'deploy refresh', flags: '--device=', answer: 'refuse', reason: 'Wisp does not assign devices.' },
  {
    of: 'deploy refresh add-machine info download',
    flags: '--series= --force-series',
    answer: 'refuse',
    reason: 'Use --base.',
  },
  {
    of: 'add-machine',
    flags: '--disks=',
    answer: 'refuse',
    reason: 'Use "--constraints root-disk=SIZE", or a charm\'s storage.',
  },
  {
    of: 'add-machine',
    flags: '--public-key=',
    answer: 'warn',
    reason: 'Wisp adds no account or key to a host that it enrols.',
  },
  { of: 'retry-provisioning', flags: '--all', answer: 'refuse', reason: 'Name the machines.' },
  { of: 'find', flags: '--columns=', answer: 'refuse', reason: 'Use --format json.' },
  { of: 'info', flags: '--unicode=', answer: 'warn', reason: 'Its table is plain text.' },
  { of: 'info', flags: '--revision= --track=', answer: 'refuse', reason: 'Use --channel, or --format json.' },
  { of: 'download', flags: '--resources', answer: 'refuse', reason: 'It downloads only the charm.' },
  {
    of: 'resources',
    flags: '--details',
    answer: 'refuse',
    reason: 'Resources are listed for a whole application.',
  },
  {
    of: 'run',
    flags: '-u= --unit= --application= --machine= --all',
    answer: 'refuse',
    reason: 'As in Juju 3, "wisp exec" runs commands.',
  },
  { of: 'exec', flags: '--operator', answer: 'accept', reason: 'Commands run beside the charm.' },
  {
    of: 'ssh scp',
    flags: '--container= --remote',
    answer: 'refuse',
    reason: 'On Kubernetes, use "kubectl exec" and "kubectl cp".',
  },
  { of: 'ssh scp', flags: '--proxy', answer: 'refuse', reason: `${NO_MACHINE} Give ssh its own -J option.` },
  {
    of: 'storage',
    flags: '--filesystem --volume',
    answer: 'refuse',
    reason: 'Wisp lists storage instances only, each with its kind and its volume.',
  },
  {
    of: 'offers',
    flags: '--active-only --allowed-consumer= --connected-user=',
    answer: 'refuse',
    reason: 'Use --format json.',
  },
  { of: 'find-offers', flags: '--url=', answer: 'refuse', reason: 'Give the URL as the argument.' },
  {
    of: 'status',
    flags: '--retry-count= --retry-delay=',
    answer: 'warn',
    reason: 'Every request is retried by itself.',
  },
  {
    of: 'show-status-log',
    flags: '--days= --from-date= --type=',
    answer: 'refuse',
    reason: 'Use -n, or --format json.',
  },
  {
    of: 'debug-log',
    flags: '--date --ms --location --retry --retry-delay=',
    answer: 'warn',
    reason: 'Its lines have one form; --format json has the whole time.',
  },
  {
    of: 'debug-log',
    flags:
      '--include-module= --exclude-module= --include-label= --exclude-label= --include-labels= --exclude-labels= --firehose',
    answer: 'refuse',
    reason: 'Filter with --include, --exclude and --level.',
  },
  { of: 'disabled-commands', flags: '--all', answer: 'refuse', reason: 'Ask each model with -m.' },
];
