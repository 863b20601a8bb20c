import { readFile } from 'node:fs/promises';
import SwaggerParser from '@apidevtools/swagger-parser';
import { expect, test } from 'vitest';
import { renderOpenApi } from '../../scripts/openapi.ts';

const text = renderOpenApi();

test('is a valid OpenAPI document', async () => {
  await expect(SwaggerParser.validate(JSON.parse(text))).resolves.toHaveProperty([
    'paths',
    '/v1/models',
    'post',
  ]);
});

test('docs/openapi.json is current (run "npm run docs" when it is not)', async () => {
  expect(await readFile(new URL('../../docs/openapi.json', import.meta.url), 'utf8')).toBe(text);
});
