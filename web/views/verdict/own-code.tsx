/** The user's functions with the libraries that they call, and the next step of a run without findings. */
import { ACTIVITIES } from '../../../src/model/activities.js';
import { describeLine } from '../../../src/model/wording.js';
import type { OwnFunctionRow } from '../../../src/output/own-code/schema.js';
import { describeElsewhere, nameCall, OWN_CODE_TITLE } from '../../../src/output/own-code/wording.js';
import { Bar, type Piece } from '../../ui/bars.js';
import { formatTime } from '../../ui/format.js';
import { Name } from '../../ui/name.js';
import type { ViewProps } from '../view.js';
import { colourOf } from './time.js';

function piecesOf({ ownSeconds, elsewhere }: OwnFunctionRow): Piece[] {
  const calls = elsewhere.map((call) => ({
    name: nameCall(call),
    colour: colourOf(ACTIVITIES[call.kind].part ?? 'gpu-wait'),
    amount: call.seconds,
  }));
  return [{ name: 'own code', colour: 'useful', amount: ownSeconds }, ...calls];
}

export function OwnCode({ data: { overview }, linkTo }: ViewProps) {
  const [first] = overview.ownCode;
  if (first === undefined) return null;
  return (
    <section class="card">
      <h2>
        <a href={linkTo('flame')}>{OWN_CODE_TITLE}</a>
      </h2>
      <ul class="costliest">
        {overview.ownCode.map((row, at) => {
          const details = [describeLine(row.location), describeElsewhere(row, formatTime)].filter(Boolean);
          return (
            <li key={at} title={row.name}>
              <div>
                <Name name={row.name} />
                <small>{details.join(' · ')}</small>
              </div>
              <Bar pieces={piecesOf(row)} whole={first.seconds} />
              <span>{formatTime(row.seconds)}</span>
            </li>
          );
        })}
      </ul>
    </section>
  );
}

export function NextStep({ lines: [heading, ...details] }: { lines: string[] }) {
  if (heading === undefined) return null;
  return (
    <section class="card next-step">
      <h2>{heading}</h2>
      {details.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </section>
  );
}
