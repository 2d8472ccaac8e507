import type { Attachment, Message } from '../../rules/events.js';
import { LIMITS } from '../../rules/limits.js';
import type { ChannelRecord } from '../../store/models/notifications.js';
import type { Context } from '../context.js';
import { fileOf, loadRun } from './files.js';
import { linkTo } from './links.js';

/** A `report.ready` message with the way to its file that suits the channel, or the reason not to send it. */
export async function withReportFile(
  context: Context,
  { org, _id: channel, type }: ChannelRecord,
  message: Message,
): Promise<{ message: Message; attachment?: Attachment } | { obstacle: string }> {
  const run = await loadRun(context, org, String(message.details.run_id));
  if (run.swept_at) return { obstacle: 'The retention sweep has removed the file.' };
  if (!(await context.store.reports.exists({ org, _id: run.report, channels: channel })))
    return { obstacle: 'The report no longer goes to this channel.' };
  // Anyone in a chat room can follow a link, so chat leads to the dashboard and its sign-in.
  if (type === 'slack') return { message };
  const { fileName, mediaType, size = 0, content } = fileOf(context, run);
  if (type === 'webhook' || size > LIMITS.attachmentBytes)
    return {
      message: { ...message, details: { ...message.details, file_name: fileName, ...linkTo(context, run, channel) } },
    };
  const parts: Buffer[] = [];
  for await (const part of content) parts.push(Buffer.from(part));
  return { message, attachment: { fileName, mediaType, bytes: Buffer.concat(parts) } };
}
