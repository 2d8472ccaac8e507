# From the repository's root: docker build -f infra/Dockerfile -t fixpoint .
# Debian, because Temporal's worker does not run on musl.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-bookworm-slim
# Temporal's worker trusts the system's authorities. The Go fixer runs go.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=golang:1-bookworm /usr/local/go /usr/local/go
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/dashboard/dist dashboard/dist
COPY --from=build /app/examples examples
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/fixpoint
ENV NODE_ENV=production PATH=$PATH:/usr/local/go/bin FIXPOINT_HOST=0.0.0.0
USER node
EXPOSE 4680
ENTRYPOINT ["fixpoint"]
CMD ["api"]
