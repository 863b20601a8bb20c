import { withSortedKeys } from '../../shared/contract/text/order.ts';
import type { Tool } from './tool.ts';

export const credentialGet: Tool = {
  usage: '[--format smart|json|yaml]',
  mostArguments: 0,
  async run(context, { values }): Promise<object> {
    const { type, name, region, endpoint, caCertificate, credential } = await context.ask('cloudSpec', {});
    if (credential) context.mask.hide(credential.attributes);
    const attributes = credential && withSortedKeys(credential.attributes);
    if (values.get('format') !== 'json') {
      // Juju's YAML has every field, under its name in Go, and charms read `credential.attributes` from it.
      return {
        type,
        name,
        region: region ?? '',
        endpoint: endpoint ?? '',
        identityendpoint: '',
        storageendpoint: '',
        credential: credential ? { authtype: credential.authType, attributes, redacted: [] } : null,
        cacertificates: caCertificate ? [caCertificate] : [],
        skiptlsverify: false,
        iscontrollercloud: false,
      };
    }
    return {
      type,
      name,
      region,
      endpoint,
      credential: credential && { 'auth-type': credential.authType, attrs: attributes },
      cacertificates: caCertificate && [caCertificate],
    };
  },
};
