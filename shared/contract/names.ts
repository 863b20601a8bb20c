import * as z from 'zod';
import { LIMITS } from './limits.ts';

const NUMBER = '(?:0|[1-9][0-9]{0,8})';
const APPLICATION = '[a-z][a-z0-9]*(?:-[0-9]*[a-z][a-z0-9]*)*';
const STORAGE = '[a-z][a-z0-9]*(?:[_-][a-z0-9]+)*';
const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

function named(kind: string, pattern: string, rule: string, length: number = LIMITS.nameLength): z.ZodString {
  return z
    .string()
    .max(length, { error: `${kind} is longer than ${length} characters`, abort: true })
    .regex(new RegExp(`^${pattern}$`), {
      error: (issue) => `${JSON.stringify(issue.input)} is not a valid ${kind} (${rule})`,
    });
}

export function isUuid(text: string): boolean {
  return UUID.test(text);
}

const PLAIN_RULE = 'use lowercase letters, digits and hyphens, and do not start with a hyphen';
const WORD_RULE = 'use lowercase letters, digits, and inner hyphens or underscores';
const NUMBERED_LENGTH = LIMITS.nameLength + 10;

/** A model's name or its UUID. */
export const modelReference = named('model name', '[a-z0-9][a-z0-9-]*', PLAIN_RULE);
export const modelName = modelReference.refine((name) => !isUuid(name), 'a model name cannot be a UUID');
export const controllerName = named('controller name', '[a-z0-9][a-z0-9-]*', PLAIN_RULE);
const LOOSE = '[a-zA-Z0-9][a-zA-Z0-9._@+-]*';
const LOOSE_RULE = 'use letters, digits and ".", "_", "@", "+" or "-", and start with a letter or digit';
export const cloudName = named('cloud name', LOOSE, LOOSE_RULE);
export const credentialName = named('credential name', LOOSE, LOOSE_RULE);
export const regionName = named('region', '[a-z][a-z0-9-]*', 'such as us-east-1');
export const baseName = named('base', '[a-z]+@[0-9][0-9.]*', 'such as ubuntu@24.04');
export const applicationName = named(
  'application name',
  APPLICATION,
  'use lowercase letters, digits and hyphens, start with a letter, and put a letter after each hyphen',
);
export const unitName = named('unit name', `${APPLICATION}/${NUMBER}`, 'such as mysql/0', NUMBERED_LENGTH);
export const machineId = named('machine id', NUMBER, 'use a number, such as 0');
export const endpointName = named('endpoint name', STORAGE, WORD_RULE);
export const storageName = named('storage name', STORAGE, WORD_RULE);
export const storageId = named('storage id', `${STORAGE}/${NUMBER}`, 'such as data/0', NUMBERED_LENGTH);
export const poolName = named(
  'pool name',
  '[a-zA-Z][a-zA-Z0-9-]*',
  'use letters, digits and "-", starting with a letter',
);
export const userName = named(
  'user name',
  '[a-zA-Z0-9][a-zA-Z0-9.+-]*[a-zA-Z0-9](?:@[a-zA-Z0-9][a-zA-Z0-9.+-]*)?',
  'use two or more letters and digits, with ".", "+" or "-" between them',
);
/** `application` or `application:endpoint`. */
export const endpointReference = named(
  'endpoint',
  `${APPLICATION}(?::${STORAGE})?`,
  'use APPLICATION or APPLICATION:ENDPOINT',
  2 * LIMITS.nameLength + 1,
);

export function applicationOf(unit: string): string {
  return unit.slice(0, unit.indexOf('/'));
}

export function numberOf(unit: string): number {
  return Number(unit.slice(unit.indexOf('/') + 1));
}

export interface UnitRange {
  first: number;
  count: number;
}

export function unitNames(application: string, { first, count }: UnitRange): string[] {
  return Array.from({ length: count }, (_, index) => `${application}/${first + index}`);
}

/** For units of one application. */
export function byNumber(left: string, right: string): number {
  return numberOf(left) - numberOf(right);
}
