import type { CloudProvider } from '../provider.ts';
import { STATEFUL_SET_LAYOUT } from './layout.ts';
import { claimLocation, claimOf, podLocation, podName, podOf } from './names.ts';
import { CLAIMS } from './storage.ts';

export const kubernetes: CloudProvider<'preflight' | 'attestation' | 'finalizers' | 'service-account'> = {
  capabilities: ['preflight', 'attestation', 'finalizers', 'service-account'],
  constraints: ['arch', 'cores', 'cpu-power', 'mem'],
  authTypes: {
    oauth2: { required: ['Token'] },
    clientcertificate: { required: ['ClientCertificateData', 'ClientKeyData'] },
  },
  addable: 'with-endpoint',
  builtIn: () => undefined,
  modelResource: 'namespace',
  listingLag: 0,
  storage: { provider: CLAIMS, onMachines: [] },
  pods: STATEFUL_SET_LAYOUT,
  whereIs(resource) {
    if (resource.kind === 'machine') return podLocation(podOf(resource));
    return resource.kind === 'volume' ? claimLocation(claimOf(resource)) : `namespace/${resource.modelName}`;
  },
  lostAgentRemedy(machine) {
    const pod = podOf(machine);
    const named = `pod --namespace ${pod.namespace} ${podName(pod)}`;
    return {
      remedy:
        'See why its pod does not run. Kubernetes makes a deleted pod again, and the new one goes on with the hooks.',
      commands: [`kubectl describe ${named}`, `kubectl delete ${named}`],
    };
  },
  connect: async (access) => new (await import('./kubernetes-cloud.ts')).KubernetesCloud(access),
};
