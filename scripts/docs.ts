// Writes the pages that are generated from the code. Tests fail while they are stale.

import { writeFile } from 'node:fs/promises';
import { renderReference } from '../cli/reference.ts';
import { renderOpenApi } from './openapi.ts';

await writeFile(new URL('../docs/cli.md', import.meta.url), await renderReference());
await writeFile(new URL('../docs/openapi.json', import.meta.url), renderOpenApi());
