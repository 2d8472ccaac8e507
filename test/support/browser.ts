import { chromium } from 'playwright-core';
import { onPath } from '../../infra/embedded/programs.js';
import { cleanUp } from './shared.js';

export async function newPage() {
  const [executablePath] = process.env.CHROMIUM_PATH
    ? [process.env.CHROMIUM_PATH]
    : ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath);
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
  const browser = await chromium.launch({ executablePath, args });
  cleanUp(() => browser.close());
  return browser.newPage();
}
