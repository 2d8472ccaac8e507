import { replay } from '../support/replay.js';
import { sarifReport, word } from '../support/reports.js';
import { newTenant } from '../support/tenant.js';

test('a recorded scan that waited for its turn and settled renames still replays', async () => {
  const record = async () => {
    const { api } = await newTenant();
    await api.upload(sarifReport(Array.from({ length: 9000 }, (_, index) => word(index))));
    return (await api.scan(sarifReport(['a']))).workflow_id;
  };
  await expect(replay('scan', record)).resolves.toBeUndefined();
});
