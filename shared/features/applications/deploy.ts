import type { Parsed } from '../../contract/api/routes/index.ts';
import { changeConfig } from '../../contract/charm/config.ts';
import { checkCharm } from '../../contract/charm/rules.ts';
import type { UnitRange } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { type Application, applications, configs, descriptions } from '../../records/entities/application.ts';
import { type Model, refuseIfDying } from '../../records/entities/model.ts';
import { stamps } from '../../records/entities/relation-data.ts';
import { addPeerRelation } from '../relations/integrate.ts';
import { directStorage } from '../storage/directives.ts';
import { setCharmResources } from './charm-resources.ts';
import { refuseTakenName } from './names.ts';
import { checkProfile } from './profile-rules.ts';
import { orderUnits } from './units.ts';
import { claimUpload, type Uploader } from './uploads.ts';

export async function deploy(
  change: Change,
  uploader: Uploader,
  model: Model,
  request: Parsed<'deploy'>,
): Promise<UnitRange> {
  const { name, charm, origin } = request;
  refuseIfDying(model);
  checkCharm(charm);
  checkProfile(model, charm, request);
  await refuseTakenName(change, model, name, 'wisp deploy CHARM NAME');
  const count = request.units ?? (charm.subordinate ? 0 : 1);
  const application: Application = {
    name,
    createdAt: change.now,
    charm: {
      ...(await claimUpload(change, uploader.blobs, model.uuid, name, request.upload)),
      name: charm.name,
      revision: origin.source === 'local' ? 0 : origin.revision,
      origin,
      hasProfile: charm.lxdProfile && true,
    },
    charmVersion: 1,
    subordinate: charm.subordinate,
    base: request.base,
    constraints: request.constraints,
    trust: request.trust || undefined,
    configVersion: 1,
    storage: await directStorage(change, model, charm.storage, request.storage),
    relations: [],
  };
  change.put(applications.key(model.uuid, name), application);
  change.put(descriptions.key(model.uuid, name), charm);
  change.put(configs.key(model.uuid, name), changeConfig(charm.options, {}, request.config));
  change.put(stamps.key(model.uuid, name), { at: change.now });
  await setCharmResources(change, uploader, model, name, charm, request.resources);
  for (const endpoint of charm.endpoints) {
    if (endpoint.role === 'peer') await addPeerRelation(change, model, application, endpoint);
  }
  return orderUnits(change, model, application, { ...request, count });
}
