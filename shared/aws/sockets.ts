import {
  type ApiGatewayManagementApiClient,
  PostToConnectionCommand,
} from '@aws-sdk/client-apigatewaymanagementapi';
import type { Sockets } from '../kernel/context.ts';
import { unless } from '../kernel/sdk-errors.ts';

/** A WebSocket API's connections are managed at its own address, over HTTP. */
export function managementEndpoint(socketUrl: string): string {
  return socketUrl.replace(/^ws/, 'http');
}

export class GatewaySockets implements Sockets {
  readonly #client: ApiGatewayManagementApiClient;

  constructor(client: ApiGatewayManagementApiClient) {
    this.#client = client;
  }

  async wake(connection: string): Promise<'sent' | 'gone'> {
    const command = new PostToConnectionCommand({ ConnectionId: connection, Data: 'poll' });
    return (await unless('GoneException', this.#client.send(command))) ? 'sent' : 'gone';
  }
}
