import { newTenant } from '../support/tenant.js';

const tenant = await newTenant();
const [admin, member, colleague, viewer] = await Promise.all(
  ['admin', 'member', 'member', 'viewer'].map(tenant.newUser),
);
const names = async (person, path) => (await person.get(path)).items.map(({ name }) => name);

describe('saved views', () => {
  test('a view is private until it is shared, and then only its owner or an admin changes it', async () => {
    const filters = { product: 'Pentest,code', severity: 'critical,high', assignee: 'me' };
    const view = await member.post('/views', { name: 'Mine, urgent', filters: { ...filters, tag: '' }, sort: 'title' });
    expect(view).toMatchObject({ filters, group_by: null, sort: 'title', order: null, shared: false, editable: true });
    expect([view.filters.tag, view.owner]).toEqual([undefined, { id: member.id, name: member.email }]);
    const path = `/views/${view.id}`;
    expect([await names(admin, '/views'), await admin.refusal('DELETE', path)]).toEqual([
      [],
      '404 The view was not found.',
    ]);

    expect(await member.patch(path, { shared: true, sort: null })).toMatchObject({ filters, sort: null });
    expect((await viewer.get('/views?product=pentest')).items).toMatchObject([{ id: view.id, editable: false }]);
    expect(await names(viewer, '/views?product=cloud')).toEqual([]);
    expect(await colleague.refusal('PATCH', path, { name: 'Taken' })).toMatch(/^403 Only its owner or an admin/);
    expect((await admin.patch(path, { group_by: 'Target' })).group_by).toBe('target');
    await admin.succeed('DELETE', path);
    expect((await admin.get(`/audit?subject=${view.id}`)).items.map(({ action }) => action)).toEqual([
      'view.deleted',
      'view.changed',
      'view.changed',
    ]);
  });

  test('a viewer keeps private views, and bad ones are refused with their cause', async () => {
    const { id } = await viewer.post('/views', { name: 'Own' });
    expect(await viewer.patch(`/views/${id}`, {})).toMatchObject({ name: 'Own', filters: {} });
    await viewer.post('/views', { name: 'Own', filters: { product: 'code' } });
    for (const [body, refusal] of [
      [{ name: 'Own' }, /^409 name:/],
      [{ name: 'a', shared: true }, /^403 It takes the member role/],
      [{ name: 'a', filters: { severity: 'grave' } }, /^400 filters.severity\[0\]: must be one of/],
      [{ name: 'a', filters: { $where: '1' } }, /^400 filters: unknown field \$where/],
      [{ name: 'a', filters: { severity: ['high'] } }, /^400 filters.severity: must be of type string/],
      [{ name: 'a\nb' }, /^400 name:/],
    ])
      expect(await viewer.refusal('POST', '/views', body)).toMatch(refusal);
    expect(await tenant.api.refusal('GET', '/views')).toMatch(/^403 This is for a signed-in person/);
  });
});
