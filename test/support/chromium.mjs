import { chromium } from 'playwright-core';
import { onPath } from '../../dist/infra/embedded/programs.js';

export function launchChromium() {
  // The headless shell comes first, since it takes a quarter less processor time.
  const [executablePath] = process.env.CHROMIUM_PATH
    ? [process.env.CHROMIUM_PATH]
    : ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath);
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
  // With no graphics card, emulating one costs more than drawing without it.
  return chromium.launch({ executablePath, args: [...args, '--disable-gpu'] });
}
