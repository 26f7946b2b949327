/** `npm run generate` renews docs/asyncapi.json. */
import { join } from 'node:path';
import specs from '@asyncapi/specs';
import { asyncApiDocument } from '@millrace/contracts';
import { Ajv } from 'ajv';
import avro from 'avsc';
import { expect, test } from 'vitest';

const document = asyncApiDocument();
const messages = Object.values(document.channels).flatMap((channel) => Object.values(channel.messages));
const newValidator = () => new Ajv({ strict: false, validateFormats: false });

test('the AsyncAPI document is current', async () => {
  const file = join(import.meta.dirname, '../docs/asyncapi.json');
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot(file);
});

test("it is valid by AsyncAPI's own schema, which refuses a wrong binding", () => {
  const validate = newValidator().compile(specs.schemasWithoutId[document.asyncapi]);
  expect(validate(document), JSON.stringify(validate.errors)).toBe(true);
  const spoilt = structuredClone(document);
  spoilt.channels.changes.messages.change.bindings.kafka.schemaIdLocation = 'nowhere';
  expect(validate(spoilt)).toBe(false);
});

test('its Avro schemas parse, and its examples fit their schemas', () => {
  const avroSchemas = messages.flatMap(({ payload, bindings }) => [payload?.schema, bindings?.kafka['x-key']?.schema]);
  const types = avroSchemas.filter(Boolean).map((schema) => avro.Type.forSchema(schema));
  expect(types.map(({ name }) => name.split('.').at(-1))).toEqual(['Envelope', 'Key', 'Key', 'Line']);
  const ajv = newValidator();
  const fits = messages.flatMap((message) =>
    Object.entries(message.examples?.[0] ?? {}).map(([part, value]) => ajv.validate(message[part], value)),
  );
  expect(fits).toEqual([true, true, true, true, true]);
});
