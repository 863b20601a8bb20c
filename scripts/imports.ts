import { fileURLToPath } from 'node:url';
import { findViolations } from './imports/check.ts';

const violations = await findViolations(fileURLToPath(new URL('..', import.meta.url)));
for (const { rule, imports, remedy } of violations)
  console.error(`Import rule broken: ${rule}\n  ${imports}\n  ${remedy}`);
process.exitCode = violations.length > 0 ? 1 : 0;
