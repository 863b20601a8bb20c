import type { MiddlewareObj } from '@middy/core';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import type { ApiContext } from '../../../shared/features/context.ts';
import type { AgentToken, ConsumerToken } from '../../../shared/records/entities/token.ts';
import type { Invocation } from '../../logging/middleware.ts';
import type { ModelCall, UserCall } from '../call.ts';

export type Event = APIGatewayProxyEventV2;
export type Response = APIGatewayProxyStructuredResultV2;

/** Who calls, and what they may use. `authentication`, `idempotency` and `authorization` each add to it. */
export interface Caller extends Partial<UserCall & ModelCall> {
  tokenHash?: string;
  agent?: AgentToken;
  consumer?: ConsumerToken;
}

/** What the middleware has learned of one request, for the later middleware and the handler. */
export interface Exchange extends Invocation<ApiContext> {
  caller: Caller;
  input: Record<string, unknown>;
}

export type Middleware = MiddlewareObj<Event, unknown, Error, Exchange>;
