import type { V1PersistentVolumeClaimSpec, V1PodTemplateSpec } from '@kubernetes/client-node';
import { routes } from '../../contract/api/routes/index.ts';
import { parseConstraints } from '../../contract/api/schemas/constraints.ts';
import { FETCH_AGENT } from '../../contract/host/fetch-agent.ts';
import type { AgentConfig } from '../../contract/host/machine-directory.ts';
import { JUJU } from '../../contract/host-paths.ts';
import { LABELS } from '../../contract/kubernetes/labels.ts';
import { type ClaimTemplate, labelsOf, type PodPayload } from './names.ts';

const STATE = '/var/lib/wisp';
const PROOF = '/run/wisp';

/**
 * A container's first program. All pods of a StatefulSet share one template, so none can be given its own credential.
 * This sends the controller a token that Kubernetes binds to the pod, gets the unit's credential in return, and
 * prints the directory where it stored that.
 */
const ADMIT = `
const fs = require('fs');
const { WISP_API_URL: apiUrl, WISP_MODEL_UUID: model, WISP_CA_CERT: ca } = process.env;
const ask = () => new Promise((resolve, reject) => {
  const options = { method: 'POST', ca, headers: { 'content-type': 'application/json' }, signal: AbortSignal.timeout(30000) };
  require(apiUrl.startsWith('https:') ? 'https' : 'http').request(apiUrl + '${routes.admitPod.path}', options, (reply) =>
    require('stream/consumers').json(reply).then((answer) => reply.statusCode === 200 ? resolve(answer) : reject(answer.error ?? answer), reject),
  ).on('error', reject).end(JSON.stringify({ model, proof: fs.readFileSync('${PROOF}/token', 'utf8') }));
});
const attempt = (wait) => ask().then((config) => {
  const directory = '${STATE}/' + model + '-' + config.machine;
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  fs.writeFileSync(directory + '/agent.json', JSON.stringify({ format: 1, ...config, ownsMachine: true }), { mode: 0o600 });
  console.log(directory);
}, (error) => {
  console.error('the controller at ' + apiUrl + ' has not admitted this pod (' + (error.message || error.code) + ')');
  setTimeout(attempt, wait, Math.min(2 * wait, 60000));
});
attempt(1000);`;

const START =
  'directory=`node -e "$1"` && node -e "$2" "$directory" && exec node "$directory/agent.mjs" "$directory"';

/** A token for this audience is worth nothing to the cluster itself, or to another controller. */
export function audienceOf(controllerUuid: string): string {
  return `wisp:${controllerUuid}`;
}

export function podTemplate(
  pod: PodPayload,
  agent: AgentConfig,
  constraints: string | undefined,
): V1PodTemplateSpec {
  const { arch, cores, mem, 'cpu-power': power } = parseConstraints(constraints);
  // A `cpu-power` of 100 is one core.
  const millicores = Math.max((cores ?? 0) * 1000, (power ?? 0) * 10);
  const proof = { path: 'token', audience: audienceOf(agent.controllerUuid) };
  return {
    metadata: { labels: { ...labelsOf(agent), [LABELS.application]: pod.application } },
    spec: {
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // The pause process is then PID 1, which reaps what hooks leave behind.
      shareProcessNamespace: true,
      nodeSelector: arch && { 'kubernetes.io/arch': arch === 'ppc64el' ? 'ppc64le' : arch },
      containers: [
        {
          name: 'charm',
          image: pod.image,
          command: ['sh', '-c', START, 'wisp', ADMIT, FETCH_AGENT],
          env: [
            { name: 'WISP_API_URL', value: agent.apiUrl },
            { name: 'WISP_MODEL_UUID', value: agent.modelUuid },
            { name: 'WISP_POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
            ...(agent.caCert ? [{ name: 'WISP_CA_CERT', value: agent.caCert }] : []),
          ],
          resources: {
            requests: { ...(millicores && { cpu: `${millicores}m` }), ...(mem && { memory: `${mem}Mi` }) },
          },
          volumeMounts: [
            { name: 'wisp-state', mountPath: STATE },
            { name: 'juju-state', mountPath: JUJU.root },
            { name: 'wisp-proof', mountPath: PROOF, readOnly: true },
            ...pod.claims.map(({ name, mountPath }) => ({ name, mountPath })),
          ],
        },
      ],
      volumes: [
        { name: 'wisp-state', emptyDir: {} },
        { name: 'juju-state', emptyDir: {} },
        { name: 'wisp-proof', projected: { sources: [{ serviceAccountToken: proof }] } },
      ],
    },
  };
}

export function claimSpec({ sizeMib, storageClass }: ClaimTemplate): V1PersistentVolumeClaimSpec {
  return {
    accessModes: ['ReadWriteOnce'],
    storageClassName: storageClass,
    resources: { requests: { storage: `${Math.ceil(sizeMib)}Mi` } },
  };
}
