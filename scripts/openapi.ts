import * as z from 'zod';
import {
  type Access,
  hasBody,
  IDEMPOTENCY_HEADER,
  pathFields,
  type Route,
} from '../shared/contract/api/route.ts';
import { routes } from '../shared/contract/api/routes/index.ts';
import { errorBody } from '../shared/contract/api/schemas/common.ts';
import { ERROR_STATUS } from '../shared/contract/errors.ts';
import { WISP_VERSION } from '../shared/contract/version.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const WHO_MAY_CALL: Record<Access, string> = {
  public: 'Needs no token.',
  registration: 'Needs a one-time registration token.',
  user: 'For any user.',
  superuser: 'For controller admins.',
  read: 'Needs read access to the model.',
  write: 'Needs write access to the model.',
  admin: 'Needs admin access to the model.',
  agent: "For a machine's agent.",
  consumer: "Needs a consumer's token, which is good for one offer.",
};

export function renderOpenApi(): string {
  return `${JSON.stringify(openApiDocument(), null, 1)}\n`;
}

function openApiDocument(): object {
  const schemas: Record<string, unknown> = {};
  const convert = (schema: z.ZodType, io: 'input' | 'output'): Schema => {
    const text = JSON.stringify(z.toJSONSchema(schema, { io, unrepresentable: 'any', override: adjust(io) }));
    const {
      $schema: _,
      $defs,
      ...rest
    }: Schema = JSON.parse(text.replaceAll('#/$defs/', '#/components/schemas/'));
    Object.assign(schemas, $defs);
    return rest;
  };
  schemas.Error = convert(errorBody, 'output');
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries<Route>(routes)) {
    const described = operation(route, convert(route.input, 'input'), convert(route.output, 'output'));
    paths[route.path] = {
      ...paths[route.path],
      [route.method.toLowerCase()]: { operationId: name, ...described },
    };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Wisp', version: WISP_VERSION },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}

function adjust(io: 'input' | 'output'): (context: { zodSchema: unknown; jsonSchema: Schema }) => void {
  return ({ zodSchema, jsonSchema }) => {
    if (zodSchema instanceof z.ZodBigInt) Object.assign(jsonSchema, { type: 'integer', format: 'int64' });
    // Later releases may add fields to a reply, so its schema must not forbid them.
    if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  };
}

function operation(route: Route, input: Schema, output: Schema): object {
  const inPath = pathFields(route);
  const fields = Object.entries(input.properties ?? {});
  const parameters: object[] = fields
    .filter(([name]) => inPath.includes(name) || !hasBody(route))
    .map(([name, schema]) => ({
      name,
      in: inPath.includes(name) ? 'path' : 'query',
      required: input.required?.includes(name) ?? false,
      schema,
    }));
  if (route.method !== 'GET' && !['public', 'registration', 'agent', 'consumer'].includes(route.access)) {
    const description = 'Repeating a request with the same key gives the first answer and changes nothing.';
    parameters.push({ name: IDEMPOTENCY_HEADER, in: 'header', description, schema: { type: 'string' } });
  }
  const body = {
    ...input,
    properties: Object.fromEntries(fields.filter(([name]) => !inPath.includes(name))),
    required: input.required?.filter((name) => !inPath.includes(name)),
  };
  const json = (schema: object): object => ({ content: { 'application/json': { schema } } });
  const codes = Object.keys(ERROR_STATUS).join(', ');
  return {
    summary: route.action.replace(/^./, (first) => first.toUpperCase()),
    description: [route.description, WHO_MAY_CALL[route.access]].filter(Boolean).join(' '),
    security: route.access === 'public' ? [] : undefined,
    parameters,
    requestBody: hasBody(route) ? json(body) : undefined,
    responses: {
      200: { description: 'Done.', ...json(output) },
      default: {
        description: `An error. Its code is one of ${codes}.`,
        ...json({ $ref: '#/components/schemas/Error' }),
      },
    },
  };
}
