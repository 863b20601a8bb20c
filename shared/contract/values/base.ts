import * as z from 'zod';
import { baseName } from '../names.ts';

/** The model's setting. */
export const DEFAULT_BASE = 'default-base';

/** The base of a cloud's machine that nothing gives one. */
export const FALLBACK_BASE = 'ubuntu@24.04';

/** A base may carry a risk, as in `ubuntu@22.04/stable`, which is how Juju exports one. */
export const baseText = z
  .string()
  .transform((text) => text.replace(/\/(?:stable|candidate|beta|edge)$/, ''))
  .pipe(baseName);
