FROM node:20.20.2-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && npm run prepare
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && rm -r node_modules/@millrace \
  && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete

FROM node:20.20.2-bookworm-slim
# Kerberos needs GSSAPI. As process 1, Node would ignore a SIGTERM that comes while it starts, hence tini.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends libgssapi-krb5-2 tini \
  && rm -r /var/lib/apt/lists/* \
  && install --directory --owner=node --group=node /var/cache/millrace \
  && ln -s /opt/millrace/bin/millrace.js /usr/local/bin/millrace
COPY --from=build /src/package.json /src/LICENSE /opt/millrace/
COPY --from=build /src/node_modules /opt/millrace/node_modules
COPY --from=build /src/dist /opt/millrace/dist
COPY --from=build /src/bin /opt/millrace/bin
# A platform may choose a user id that has no name.
ENV NODE_ENV=production HADOOP_USER_NAME=hive
USER 1000:1000
ENTRYPOINT ["tini", "--", "millrace"]
CMD ["run"]
