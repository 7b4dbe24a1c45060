# The image of `kplan controller`: Node, the bundle, helm, and kubectl for its kustomize.
ARG NODE_VERSION=22

FROM node:${NODE_VERSION}-bookworm AS build
# The builder sets this. A default here would override it.
ARG TARGETARCH
ARG HELM_VERSION=v4.2.0
ARG KUBECTL_VERSION=v1.34.3
WORKDIR /tools
RUN set -eu; \
    TARGETARCH="${TARGETARCH:-$(dpkg --print-architecture)}"; \
    helm="helm-${HELM_VERSION}-linux-${TARGETARCH}.tar.gz"; \
    curl -fsSLO "https://get.helm.sh/${helm}"; \
    curl -fsSL "https://get.helm.sh/${helm}.sha256sum" | sha256sum --check; \
    tar -xzf "${helm}" --strip-components=1 "linux-${TARGETARCH}/helm"; \
    kubectl="https://dl.k8s.io/release/${KUBECTL_VERSION}/bin/linux/${TARGETARCH}/kubectl"; \
    curl -fsSLO "${kubectl}"; \
    echo "$(curl -fsSL "${kubectl}.sha256")  kubectl" | sha256sum --check; \
    chmod 755 helm kubectl
WORKDIR /kplan
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM node:${NODE_VERSION}-bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /tools/helm /tools/kubectl /usr/local/bin/
# The controller needs nothing from node_modules: the bundle holds it all.
COPY --from=build /kplan/package.json /kplan/LICENSE /kplan/
COPY --from=build /kplan/dist /kplan/dist
ENV HOME=/tmp
USER 65532:65532
ENTRYPOINT ["node", "/kplan/dist/kplan.js"]
CMD ["controller"]
