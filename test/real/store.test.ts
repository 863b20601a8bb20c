import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, describe } from 'vitest';
import { readBuiltTemplate } from '../../infra/local/stack.ts';
import { DynamoStore } from '../../shared/aws/dynamo-store.ts';
import { storeContract } from '../shared/kernel/store/contract.ts';
import { startMotoAccount } from '../support/moto-account.ts';

describe('the store on moto', () => {
  let account;
  afterAll(() => account?.stop());

  storeContract(async () => {
    account = await startMotoAccount('us-east-1');
    const { Resources } = await readBuiltTemplate();
    const table = Object.values(Resources).find(({ Type }) => Type === 'AWS::DynamoDB::Table');
    const { KeySchema, AttributeDefinitions, BillingMode } = table.Properties;
    const client = new DynamoDBClient(account.clientConfig);
    await client.send(
      new CreateTableCommand({ TableName: 'wisp', KeySchema, AttributeDefinitions, BillingMode }),
    );
    return new DynamoStore(new DynamoDBClient(account.clientConfig), 'wisp');
  });
});
