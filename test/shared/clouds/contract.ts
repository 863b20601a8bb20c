import { randomUUID } from 'node:crypto';
import { describe, expect, type TestContext, test } from 'vitest';
import type { Cloud, ResourceSpec } from '../../../shared/clouds/cloud.ts';
import type { AgentConfig } from '../../../shared/contract/host/machine-directory.ts';
import { waitFor } from '../../support/wait-for.ts';

export interface CloudUnderTest {
  /** Each call gives a new client of the same cloud, as a new worker would have. */
  connect(): Cloud;
  /** A client of another controller on the same infrastructure. */
  connectAsOther(): Cloud;
  agent(): AgentConfig;
  /** What else this cloud needs to know of a new resource. */
  place?(spec: ResourceSpec): Partial<ResourceSpec>;
}

/** What the controller counts on from every cloud. */
export function describeCloudContract({ connect, connectAsOther, agent, place }: CloudUnderTest): void {
  describe.each(['machine', 'volume'] as const)('a %s', (kind) => {
    // Other tests may run beside these, so vitest's global `onTestFinished` and `expect.poll` would find the wrong one.
    function newSpec({ onTestFinished }: TestContext): ResourceSpec {
      const spec = { id: randomUUID(), kind, modelUuid: randomUUID(), agent: agent() };
      Object.assign(spec, place?.(spec));
      onTestFinished(() => connect().delete(spec));
      return spec;
    }
    const listed = async () => (await connect().list()).filter((each) => each.kind === kind);
    const untilGone = (spec: ResourceSpec) =>
      waitFor(async () => expect(await connect().observe(spec)).toBeUndefined());

    test('is made once, however often and by however many it is asked for', async (context) => {
      const spec = newSpec(context);
      const [first, ...others] = await Promise.all([1, 2, 3].map(() => connect().create(spec)));
      expect([...others, await connect().create(spec), await connect().observe(spec)]).toEqual(
        Array(4).fill(first),
      );
      expect(await listed()).toEqual([{ id: spec.id, kind, modelUuid: spec.modelUuid }]);
    });

    test('is deleted alone, and may be deleted again', async (context) => {
      const [doomed, spared] = [newSpec(context), newSpec(context)];
      const [, details] = await Promise.all([connect().create(doomed), connect().create(spared)]);
      await connect().delete(doomed);
      await untilGone(doomed);
      await connect().delete(doomed);
      expect((await listed()).map(({ id }) => id)).toEqual([spared.id]);
      expect(await connect().observe(spared)).toEqual(details);
    });

    test('is neither observed nor listed once released', async (context) => {
      const spec = newSpec(context);
      await connect().create(spec);
      await connect().release(spec);
      await untilGone(spec);
      await connect().release(spec);
      expect(await listed()).toEqual([]);
    });

    test('that was never made is absent, and may be deleted or released', async (context) => {
      const spec = newSpec(context);
      await connect().delete(spec);
      await connect().release(spec);
      expect(await connect().observe(spec)).toBeUndefined();
    });

    test("is out of another controller's sight and reach", async (context) => {
      const spec = newSpec(context);
      const details = await connect().create(spec);
      expect(await connectAsOther().list()).toEqual([]);
      await connectAsOther().delete(spec);
      expect(await connect().observe(spec)).toEqual(details);
    });
  });
}
