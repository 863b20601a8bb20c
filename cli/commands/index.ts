import type { Command } from 'commander';
import { addActionCommands } from './action.ts';
import { addApplicationCommands } from './application.ts';
import { addBootstrapCommand } from './bootstrap.ts';
import { addBundleCommands } from './bundle.ts';
import { addCharmResourceCommands } from './charm-resource.ts';
import { addCharmhubCommands } from './charmhub.ts';
import { addCloudCommands } from './cloud.ts';
import { addConfigCommand, addModelConfigCommand } from './config.ts';
import { addConstraintCommands } from './constraints.ts';
import { addConsumeCommand } from './consume.ts';
import { addControllerCommands } from './controller.ts';
import { addCredentialCommands } from './credential.ts';
import { addDashboardCommand } from './dashboard.ts';
import { addDebugLogCommand } from './debug-log.ts';
import { addDeployCommand } from './deploy.ts';
import { addDestroyControllerCommand } from './destroy-controller.ts';
import { addDestroyModelCommand } from './destroy-model.ts';
import { addEventsCommand } from './events.ts';
import { addExecCommand } from './exec.ts';
import { addExposeCommands } from './expose.ts';
import { addGuardCommands } from './guard.ts';
import { addKubernetesCommands } from './k8s.ts';
import { addKillControllerCommand } from './kill-controller.ts';
import { addLeftoverCommands } from './leftover.ts';
import { addLocalControllerCommands } from './local-controller.ts';
import { addMachineCommands } from './machine.ts';
import { addModelCommands } from './model.ts';
import { addOfferCommands } from './offer.ts';
import { addOperationCommands } from './operation.ts';
import { addRefreshCommand } from './refresh.ts';
import { addRegisterCommands } from './register.ts';
import { addReleaseHostCommand } from './release-host.ts';
import { addRemoteControllerCommands } from './remote-controller.ts';
import { addRemoveCommands } from './remove.ts';
import { addRemoveOfferCommands } from './remove-offer.ts';
import { addResolvedCommand } from './resolved.ts';
import { addSecretCommands } from './secret.ts';
import { addShowCommands } from './show.ts';
import { addSshCommands } from './ssh.ts';
import { addSshKeyCommands } from './ssh-key.ts';
import { addStatusCommands } from './status.ts';
import { addStorageCommands } from './storage.ts';
import { addStoragePoolCommands } from './storage-pool.ts';
import { addSuspensionCommands } from './suspension.ts';
import { addSynthCommand } from './synth.ts';
import { addTrustCommand } from './trust.ts';
import { addUpgradeControllerCommand } from './upgrade-controller.ts';
import { addUserCommands } from './user.ts';
import { addWaitForCommand } from './wait-for.ts';
import { addWhyCommand } from './why.ts';

export { addCompletionCommand } from './completion.ts';

const GROUPS: Record<string, ((program: Command) => void)[]> = {
  Controllers: [
    addBootstrapCommand,
    addSynthCommand,
    addLocalControllerCommands,
    addUpgradeControllerCommand,
    addDestroyControllerCommand,
    addKillControllerCommand,
    addControllerCommands,
    addRegisterCommands,
  ],
  Clouds: [addCloudCommands, addCredentialCommands],
  Users: [addUserCommands],
  Models: [addModelCommands, addModelConfigCommand],
  'Applications and machines': [
    addDeployCommand,
    addRefreshCommand,
    addApplicationCommands,
    addConfigCommand,
    addTrustCommand,
    addExposeCommands,
    addMachineCommands,
  ],
  Constraints: [addConstraintCommands],
  'Charms and resources': [addCharmhubCommands, addCharmResourceCommands],
  Bundles: [addBundleCommands],
  Actions: [addActionCommands, addExecCommand, addOperationCommands],
  Kubernetes: [addKubernetesCommands],
  Storage: [addStorageCommands, addStoragePoolCommands],
  Secrets: [addSecretCommands],
  Offers: [addOfferCommands, addConsumeCommand, addSuspensionCommands, addRemoteControllerCommands],
  SSH: [addSshCommands, addSshKeyCommands],
  Observing: [addStatusCommands, addShowCommands, addWaitForCommand, addDebugLogCommand, addDashboardCommand],
  Removal: [
    addDestroyModelCommand,
    addRemoveCommands,
    addRemoveOfferCommands,
    addReleaseHostCommand,
    addWhyCommand,
    addResolvedCommand,
  ],
  'Leftovers and guard rails': [addLeftoverCommands, addEventsCommand, addGuardCommands],
};

export function addCommands(program: Command): void {
  for (const [heading, members] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const add of members) add(program);
  }
}
