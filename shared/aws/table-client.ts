import { DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import { AwsJson1_0Protocol } from '@aws-sdk/core/protocols';

const utf8 = new TextDecoder();

/**
 * DynamoDB's protocol for requests that hold no binary value or time, whose JSON is then just the SDK's input and output.
 * That spares the SDK's walk of each item's schema, a tenth of a large destroy. The SDK still reads errors, but a
 * caller must give its own `ClientRequestToken`.
 */
class PlainJsonProtocol extends AwsJson1_0Protocol {
  #input: unknown;

  protected override serializer = {
    write: (_schema: unknown, input: unknown): void => {
      this.#input = input;
    },
    flush: (): string => JSON.stringify(this.#input),
    setSerdeContext: (): void => {},
  };

  protected override deserializer = {
    read: (_schema: unknown, body: string | Uint8Array): unknown =>
      JSON.parse(typeof body === 'string' ? body : utf8.decode(body)),
    setSerdeContext: (): void => {},
  };
}

/** For `DynamoStore`, and no other use of DynamoDB. */
export function tableClient(config: DynamoDBClientConfig = {}): DynamoDBClient {
  return new DynamoDBClient({ ...config, cacheMiddleware: true, protocol: PlainJsonProtocol });
}
