import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    // `/assets` is one of our pages.
    assetsDir: 'static',
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      onLog(level, log, report) {
        // The libraries' "use client" marks mean nothing without server components.
        if (log.code !== 'MODULE_LEVEL_DIRECTIVE') report(level, log);
      },
    },
  },
  server: {
    proxy: {
      '/api': {
        target: process.env.FIXPOINT_URL ?? 'http://127.0.0.1:4680',
        // The API refuses any origin but its own.
        configure: (proxy) => proxy.on('proxyReq', (request) => request.removeHeader('origin')),
      },
    },
  },
});
