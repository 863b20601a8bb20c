import { WispError } from '../../contract/errors.ts';
import { HOUR } from '../../contract/text/duration.ts';
import type { Change } from '../../kernel/change.ts';
import { isWanted, type Resource, resources, saveResource } from '../../records/entities/resource.ts';
import { addToken, tokens } from '../../records/entities/token.ts';

// Any process on an instance can read its user data, so the token there is good only for one trade for the agent's.

const ENROLMENT_LIFETIME = HOUR;

/**
 * Stores the one-time token. Each try at the launch restarts its lifetime, until the machine has enrolled. The caller
 * saves the machine.
 */
export async function offerEnrolment(change: Change, machine: Resource, hash: string): Promise<void> {
  if (machine.agentTokenHash) return;
  machine.firstBootUntil = change.now + ENROLMENT_LIFETIME;
  // A put without a read commits only if there is no record yet, and an earlier try may have left one.
  await change.get(tokens.key(hash));
  change.put(tokens.key(hash), {
    kind: 'enrolment',
    model: machine.modelUuid,
    resource: machine.id,
    expiresAt: machine.firstBootUntil,
  });
}

export async function enrol(change: Change, oneTimeHash: string, agentTokenHash: string): Promise<void> {
  const offer = await change.get(tokens.key(oneTimeHash));
  if (offer?.kind !== 'enrolment' || offer.expiresAt <= change.now) throw enrolmentRefused();
  const resource = await change.get(resources.key(offer.model, offer.resource));
  if (!isWanted(resource)) throw enrolmentRefused();
  if (resource.agentTokenHash === agentTokenHash) return;
  if (resource.agentTokenHash) throw enrolmentRefused();
  await addToken(change, agentTokenHash, { kind: 'agent', model: offer.model, machine: resource.owner.id });
  saveResource(change, { ...resource, agentTokenHash, firstBootUntil: change.now });
}

function enrolmentRefused(): WispError {
  return new WispError(
    'unauthorized',
    'the enrolment token is unknown, used up or expired',
    'Remove the machine and add another.',
  );
}
