import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UsageError } from '../../cli/errors.ts';
import { apiUrl, decodeInvitation, encodeInvitation } from '../../cli/registration.ts';
import { anyText, forAll, readsOrRefuses } from '../support/properties.ts';

it('allows plain HTTP only to loopback', () => {
  expect(apiUrl('http://127.0.0.1:17070/')).toBe('http://127.0.0.1:17070');
  expect(apiUrl('https://wisp.invalid/stage/')).toBe('https://wisp.invalid/stage');
  expect(() => apiUrl('http://127.0.0.1.invalid')).toThrow('plain HTTP is allowed only to loopback');
  expect(() => apiUrl('ftp://127.0.0.1')).toThrow('must be a plain URL');
});

it("any text is refused, or is a controller's address in a spelling that stays", () => {
  const examples = ['http://127.0.0.1:17070/', 'https://wisp.invalid/stage/', 'http://[::1]'];
  readsOrRefuses(apiUrl, UsageError, examples, (url) => {
    expect(url).toMatch(/^(https:\/\/|http:\/\/(localhost|\[::1\]|127(\.\d+){3})([:/]|$))/);
    expect(apiUrl(url)).toBe(url);
  });
});

describe('a registration string', () => {
  const controller = { name: 'prod', uuid: 'u', apiUrl: 'https://wisp.invalid' };

  it('is one word that gives back any certificate and token', () => {
    forAll(fc.tuple(anyText, fc.stringMatching(/^[!-~]{1,60}$/)), ([caCert, token]) => {
      const text = encodeInvitation({ ...controller, caCert }, token);
      expect(text).toMatch(/^\w[\w-]*$/);
      expect(decodeInvitation(text)).toMatchObject({
        name: 'prod',
        uuid: 'u',
        url: controller.apiUrl,
        caCert,
        token,
      });
    });
  });

  it('is read or refused after any slip, and always refused when it is cut short', () => {
    const whole = encodeInvitation(controller, 'wisp_token');
    readsOrRefuses(decodeInvitation, UsageError, [whole]);
    for (let end = 0; end < whole.length; end++)
      expect(() => decodeInvitation(whole.slice(0, end))).toThrow('incomplete');
  });
});
