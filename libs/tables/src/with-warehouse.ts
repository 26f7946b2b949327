import { type Config, connectionOf } from '@millrace/config';
import type { Warehouse } from './context.js';
import { type ImpalaClient, ImpalaRefresher } from './impala/refresher.js';

type FromConfig = 'stateDatabase' | 'impala';

interface Servers extends Omit<Warehouse, FromConfig> {
  readonly board: { flush(): Promise<void> };
}

/** Adds what the config says to `servers`. When `work` ends, the board and Impala hear what it left unsaid. */
export async function withWarehouse<Given extends Servers, T>(
  config: Config,
  servers: Given,
  impalaClient: ImpalaClient,
  work: (warehouse: Given & Pick<Warehouse, FromConfig>) => Promise<T>,
): Promise<T> {
  const { stateDatabase } = connectionOf(config, 'hive');
  const impala = ImpalaRefresher.of(config.impala, impalaClient, servers.logger);
  try {
    return await work({ ...servers, stateDatabase, impala });
  } finally {
    await Promise.all([servers.board.flush(), impala?.close()]);
  }
}
