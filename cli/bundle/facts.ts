// All that planning needs to know of the world, so that it can be a pure function.
import type { Output } from '../../shared/contract/api/routes/index.ts';
import type { ConfigValues } from '../../shared/contract/api/schemas/charm.ts';
import type { Annotated, ApplicationLayout, ModelLayout } from '../../shared/contract/api/schemas/layout.ts';
import type { OfferAccess, OfferSummary } from '../../shared/contract/api/schemas/offer.ts';
import type { ResolvedCharm } from '../charm/resolve.ts';

export interface ModelView extends Omit<ModelLayout, 'applications'> {
  applications: Record<string, DeployedApplication>;
  defaultBase?: string | undefined;
  annotations: Record<Annotated, Record<string, Record<string, string>>>;
  /** By offer, then by user. */
  grants: Record<string, Record<string, OfferAccess>>;
}

export interface DeployedApplication extends ApplicationLayout {
  charm: Output<'getCharm'>;
  /** Only the values that were set. */
  config: ConfigValues;
}

export interface FoundCharm extends Pick<ResolvedCharm, 'description' | 'origin' | 'base' | 'sha256'> {
  /** The charm resources that the bundle names. A file has its hash. */
  resources: Map<string, { value: string | number; sha256?: string }>;
}

/** What could not be found is left out, and is in the findings. */
export interface Facts {
  model: ModelView;
  /** By application. */
  charms: Map<string, FoundCharm>;
  /** By SAAS. */
  offers: Map<string, Pick<OfferSummary, 'uuid' | 'endpoints'>>;
  /** The model's storage pools, if the bundle names any. */
  pools: string[];
  /** Absent when the caller may not list them. */
  users: string[] | undefined;
}
