import { onTestFinished } from 'vitest';
import { connect } from '../../../src/cluster/connect.js';
import { testHost } from '../../support/host.js';

export const CONFIG_MAPS = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  resource: 'configmaps',
  namespaced: true,
  verbs: ['get', 'list'],
};

/** The client itself, for the running test. */
export async function open(kubeconfig, options = {}, host = {}) {
  const client = await connect({ kubeconfig, ...options }, testHost(host));
  onTestFinished(client.close);
  return client;
}
