import { randomUUID } from 'node:crypto';
import { ApiError } from '../shared/contract/api/client.ts';
import { type Input, type Output, routes } from '../shared/contract/api/routes/index.ts';
import type { RehearsedRoute } from '../shared/contract/api/routes/rehearsal.ts';
import type { Uploads } from './charm/install.ts';
import type { ModelConnection } from './connection.ts';
import { qualifyCommand } from './qualify.ts';

/** A change that can be sent, or tried in a dry run. */
export type Request<Route extends RehearsedRoute = RehearsedRoute> = {
  [Name in Route]: { route: Name; input: Input<Name> };
}[Route];

/** A dry run. The controller answers its requests with the code that answers real ones, and stores nothing. */
export class Rehearsal {
  readonly #connection: ModelConnection;
  readonly #ids: string[] = [];

  /** Downloads and sends no file. */
  readonly uploads: Uploads = {
    charm: async ({ description }) => ({ upload: this.#newUpload(), description }),
    charmResources: async (sources) => sources.map(({ name }) => ({ name, upload: this.#newUpload() })),
  };

  constructor(connection: ModelConnection) {
    this.#connection = connection;
  }

  /** Each request follows on from those before it. Gives its output, or the error that it would end with. */
  async all<Route extends RehearsedRoute>(
    requests: Request<Route>[],
    signal?: AbortSignal,
  ): Promise<(Output<Route> | ApiError)[]> {
    const { client, model, prefix } = this.#connection;
    const { answers } = await client.call('rehearse', { model, uploads: this.#ids, requests }, signal);
    return requests.map(({ route }, index) => {
      const answer = answers[index];
      if (!answer || 'output' in answer) return routes[route].output.parse(answer?.output) as Output<Route>;
      const { hint } = answer.error;
      return new ApiError({ ...answer.error, hint: hint && qualifyCommand(hint, prefix) });
    });
  }

  /** Throws what the real request would. */
  async call<Route extends RehearsedRoute>(
    route: Route,
    input: Input<Route>,
    signal?: AbortSignal,
  ): Promise<Output<Route>> {
    const [answer] = await this.all([{ route, input } as Request<Route>], signal);
    if (answer instanceof ApiError) throw answer;
    return answer as Output<Route>;
  }

  #newUpload(): string {
    const id = randomUUID();
    this.#ids.push(id);
    return id;
  }
}
