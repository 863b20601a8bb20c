import {
  type EventBridgeClient,
  PutEventsCommand,
  type PutEventsRequestEntry,
} from '@aws-sdk/client-eventbridge';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { chunks } from '../contract/lists.ts';
import { EVENT_SOURCE, WORKER_EVENTS } from '../contract/stack/wiring.ts';
import type { Bus } from '../kernel/context.ts';
import type { Work } from '../kernel/marks.ts';

const MAX_ENTRIES = 10;

class EntriesFailedError extends Error {}

export class EventBus implements Bus {
  readonly #client: EventBridgeClient;
  readonly #name: string;

  constructor(client: EventBridgeClient, name: string) {
    this.#client = client;
    this.#name = name;
  }

  async announce(work: Work[]): Promise<void> {
    const entries = work.map((detail) => this.#entry(WORKER_EVENTS.work, detail));
    await pMap(chunks(entries, MAX_ENTRIES), (batch) => this.#put(batch), { concurrency: 4 });
  }

  publish(type: string, detail: object): Promise<void> {
    return this.#put([this.#entry(type, detail)]);
  }

  #entry(type: string, detail: object): PutEventsRequestEntry {
    return {
      EventBusName: this.#name,
      Source: EVENT_SOURCE,
      DetailType: type,
      Detail: JSON.stringify(detail),
    };
  }

  /** A call that succeeds can still hold failed entries, which the SDK does not retry. */
  async #put(entries: PutEventsRequestEntry[]): Promise<void> {
    let rest = entries;
    const putRest = async (): Promise<void> => {
      const { Entries: results = [] } = await this.#client.send(new PutEventsCommand({ Entries: rest }));
      rest = rest.filter((_, position) => results[position]?.ErrorCode);
      const code = results.find((result) => result.ErrorCode)?.ErrorCode;
      if (code) throw new EntriesFailedError(`cannot put ${rest.length} events on the bus: ${code}`);
    };
    await pRetry(putRest, {
      retries: 2,
      minTimeout: 50,
      randomize: true,
      shouldRetry: ({ error }) => error instanceof EntriesFailedError,
    });
  }
}
