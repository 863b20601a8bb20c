import { once } from 'node:events';
import type { Command } from 'commander';
import { messageOf } from '../../shared/contract/errors.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { wholeNumber } from '../input/values.ts';
import { print, warn } from '../output/print.ts';
import { interruptible } from '../waiting.ts';

export function addDashboardCommand(program: Command): void {
  defineCommand(program, {
    name: 'dashboard',
    action: 'serve the dashboard',
    summary: "watch a controller's models, removals and leftovers in a browser",
    details: 'The page is read-only, and is served on loopback until Ctrl-C. Each link to it works once.',
    examples: ['dashboard', 'dashboard -c prod --no-browser --port 8036'],
  })
    .addOption(controllerOption())
    .option(
      '--port <port>',
      'the port on 127.0.0.1 (default: any that is free)',
      wholeNumber('--port', 1, 65_535),
    )
    .option('--browser', 'open it in a browser', true)
    .option('--no-browser', 'only print the link')
    .action(dashboard);
}

async function dashboard(options: ControllerOptions & { port?: number; browser: boolean }): Promise<void> {
  const { controller } = await connect(options.controller);
  const { serveDashboard } = await import('../dashboard/server.ts');
  const server = await serveDashboard({
    controller,
    port: options.port ?? 0,
    onLinkUsed: () => print(['A browser has used that link. For another, use:', `  ${server.link()}`]),
  });
  await interruptible(async (signal) => {
    const interrupted = once(signal, 'abort');
    print([
      `Serving the dashboard of controller "${controller.name}" until Ctrl-C. This link works once:`,
      `  ${server.link()}`,
    ]);
    if (options.browser) {
      const { openInBrowser } = await import('../dashboard/browser.ts');
      await openInBrowser(server.link()).catch((error) =>
        warn(`cannot open a browser: ${messageOf(error)}; paste the link into one`),
      );
    }
    await interrupted;
  });
  await server.close();
}
