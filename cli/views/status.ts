// Which tables `status` shows, and what it says where there are none.
import type { ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { type Health, needsAttention } from '../../shared/contract/health/health.ts';
import { type Inventory, takeInventory } from '../../shared/contract/health/inventory.ts';
import { isDestroying } from '../../shared/contract/health/model-health.ts';
import { indent, sections, table } from '../output/table.ts';
import { formatTime } from '../output/words.ts';
import { causesInBrief } from './blockers.ts';
import { leftoverLines, troubleLines } from './health.ts';
import type { Selection } from './status-filter.ts';
import {
  applicationTable,
  machineTable,
  offerTable,
  relationTable,
  saasTable,
  storageTable,
  unitTable,
} from './status-tables.ts';

export interface StatusView {
  controller: string;
  /** See `Connection`. */
  prefix: string;
  relations: boolean;
  storage: boolean;
  /** Whether selectors were given, so that what is shown says nothing of the rest of the model. */
  filtered: boolean;
}

export function statusLines({ status, nothingMatches }: Selection, view: StatusView): string[] {
  const inventory = takeInventory(status);
  const body = sections(tablesOf(inventory, view), leftoverLines(status.leftovers, view.prefix));
  const blockers = blockerSection(status);
  const isBare = !view.filtered && body.length + blockers.length === 0;
  return sections(
    modelTable(status, view.controller),
    troubleLines(status.controller.troubles),
    body,
    nothingMatches ? ['Nothing matches.'] : [],
    isBare
      ? [`Model "${status.model.name}" is ${isDestroying(inventory) ? 'being destroyed' : 'empty'}.`]
      : [],
    view.filtered ? wholeModelNote(status) : [],
    blockers,
  );
}

/** Relations and storage are shown unasked when they are unwell or going, or are all that there is to show. */
function tablesOf(inventory: Inventory, view: StatusView): string[] {
  const { status, applications, relations, storage } = inventory;
  const standsOut = ({ health }: { health: Health }): boolean =>
    needsAttention(health) || health.tone === 'leaving';
  const main = sections(
    saasTable(status),
    applicationTable(inventory),
    unitTable(status),
    machineTable(status.machines),
    offerTable(status),
  );
  const shownRelations = relations.filter((each) => view.relations || main.length === 0 || standsOut(each));
  const showStorage =
    view.storage ||
    applications.length === 0 ||
    storage.some((each) => standsOut(each) || (view.filtered && !each.status.attachments));
  return sections(
    main,
    relationTable(shownRelations.map((each) => each.status)),
    showStorage ? storageTable(status.storage?.storage ?? {}) : [],
  );
}

function modelTable({ model, controller }: ModelStatus, controllerName: string): string[] {
  const { current, message } = model['model-status'];
  // The message of `error` is the controller's troubles, which have their own section.
  const standing = current === 'available' ? [] : current === 'error' ? [current] : [current, message];
  const notes = [...standing, model['provisioning-error']].filter(Boolean).join(': ');
  return table(
    ['Model', 'Controller', 'Cloud', 'Version', 'Timestamp', notes ? 'Notes' : ''],
    [[model.name, controllerName, model.cloud, model.version, formatTime(controller.timestamp), notes]],
  );
}

function wholeModelNote({ health }: ModelStatus): string[] {
  return health.problems.length > 0 ? [`The model needs attention: ${health.message}`] : [];
}

function blockerSection(status: ModelStatus): string[] {
  const causes = { blockers: status.blockers, omitted: status['blockers-omitted'] ?? 0 };
  const lines = causesInBrief(causes, Date.parse(status.controller.timestamp));
  return lines.length > 0 ? ['Blockers', ...indent(lines), 'See "wisp why" for the details.'] : [];
}
