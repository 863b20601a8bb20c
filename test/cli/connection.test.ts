import { expect, it } from 'vitest';
import { modelChoice } from '../../cli/connection.ts';
import { UsageError } from '../../cli/errors.ts';
import { readsOrRefuses } from '../support/properties.ts';

it.each([
  ['web', { model: 'web' }],
  ['prod:admin/web', { controller: 'prod', owner: 'admin', model: 'web' }],
  ['prod:', { controller: 'prod' }],
])('reads the model choice %s', (text, choice) => {
  expect(modelChoice(text)).toEqual(choice);
});

it('any text is refused, or is a choice of model that loses none of it', () => {
  readsOrRefuses(modelChoice, UsageError, ['web', 'prod:', 'prod:j.doe/web'], (choice, text) => {
    const { controller, owner, model = '' } = choice;
    expect(`${controller ? `${controller}:` : ''}${owner ? `${owner}/` : ''}${model}`).toBe(text);
  });
});
