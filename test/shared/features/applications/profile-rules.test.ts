import { expect, onTestFinished, test } from 'vitest';
import { checkProfile } from '../../../../shared/features/applications/profile-rules.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';

const withProfile = (config, devices = {}) => ({
  ...charm(),
  lxdProfile: { description: '', config, devices },
});

/** The flags without which the charm is refused. */
function needs(description, cloudType = 'lxd') {
  return ['force', 'trust'].filter((flag) => {
    try {
      return checkProfile({ cloudType }, description, { force: true, trust: true, [flag]: false });
    } catch (error) {
      return error.code === 'refused';
    }
  });
}

test.each([
  ['security.nesting', 'true', []],
  ['user.anything', 'a\nb', []],
  ['cloud-init.user-data', '#cloud-config\n', []],
  ['environment.http_proxy', 'http://proxy:3128', []],
  ['environment.LD_PRELOAD', '/x.so', ['trust']],
  ['environment.TZ', 'a\nb', ['trust']],
  ['environment.TZ=b\nc', '', ['trust']],
  ['security.privileged', 'true', ['trust']],
  ['security.syscalls.intercept.mount', 'true', ['trust']],
  ['raw.lxc', 'lxc.cap.drop=', ['trust']],
  ['raw.idmap', 'both 0 0', ['trust']],
  ['linux.kernel_modules', 'overlay', ['trust']],
  ['of.a.later.release', 'x', ['trust']],
  ['boot.autostart', 'true', ['force']],
  ['limits.memory', '1GiB', ['force']],
  ['migration.stateful', 'true', ['force']],
  ['limits.kernel.memlock', 'unlimited', ['force', 'trust']],
])('the key %j as %j needs %j', (key, value, flags) => {
  expect(needs(withProfile({ [key]: value }))).toEqual(flags);
});

test.each([
  ['unix-char', ['trust']],
  ['unix-block', ['trust']],
  ['gpu', ['trust']],
  ['usb', ['trust']],
  ['disk', ['force', 'trust']],
  ['nic', ['force', 'trust']],
  ['proxy', ['force', 'trust']],
])('a device of type %s needs %j', (type, flags) => {
  expect(needs(withProfile({}, { device: { type } }))).toEqual(flags);
});

test('a cloud that applies no profile asks for nothing', () => {
  expect(needs(withProfile({ 'raw.lxc': '', 'boot.autostart': 'true' }), 'ec2')).toEqual([]);
});

test('an application cannot come to have such a profile without trust', async () => {
  const plane = await startControlPlane();
  onTestFinished(() => plane.stop());
  plane.context.clouds.lxd = () => plane.cloud;
  plane.context.builtInClouds.push({ name: 'localhost', type: 'lxd', hasControllerRole: true });
  const model = await plane.addModel({}, 'm', { cloud: 'localhost' });
  const privileged = withProfile({ 'security.privileged': 'true' });
  const refresh = async (description, more = {}) => {
    const next = { upload: await plane.upload('m'), description, origin: { source: 'local' } };
    return model.call('refresh', { application: 'app', charm: next, ...more });
  };
  const distrust = () => model.call('setTrust', { application: 'app', trust: false });

  await expect(model.deploy('app', privileged, { units: 0 })).rejects.toThrow('needs trust');
  await model.deploy('app', charm(), { units: 0 });
  await expect(refresh(privileged)).rejects.toThrow('needs trust');
  await refresh(privileged, { trust: true });
  await expect(distrust()).rejects.toThrow('needs trust');
  await expect(refresh(privileged, { trust: false })).rejects.toThrow('needs trust');
  await refresh(charm(), { trust: false });
  expect(await distrust()).toMatchObject({ changed: false });
});
