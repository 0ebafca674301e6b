// The conversation's state. A turn has the `message` as sent, its `steps`, and then a `reply` or an `error`.

import { stream } from "../core/api.js";
import { keep, kept, randomId } from "../core/session.js";

const TURNS_KEPT = 50;
const DEFAULT_USER = "default"; // that of `lastro ledger`, so that both show the same entries
const fresh = (userId) => ({ userId, sessionId: randomId(), turns: [] });

export const isWaiting = (turn) => !turn.reply && !turn.error;

export const state = kept("conversation") ?? fresh(DEFAULT_USER);
for (const turn of state.turns.filter(isWaiting)) turn.error = { status: 0 };

const store = () => keep("conversation", { ...state, turns: state.turns.slice(-TURNS_KEPT) });

export function restart(userId) {
  Object.assign(state, fresh(userId));
  store();
}

export function newTurn(text) {
  const { userId, sessionId } = state;
  const turn = { message: { userId, sessionId, query_original: text, message_id: randomId() }, steps: [] };
  state.turns.push(turn);
  return turn;
}

/** Sending a turn again repeats its `message_id`, so nothing is booked or clicked twice. */
export async function send(turn, changed) {
  Object.assign(turn, { error: null, steps: [] });
  store();
  changed();
  try {
    turn.reply = await stream("chat", turn.message, (event, value) => {
      if (event === "run") turn.url = value.url;
      if (event === "step") turn.steps.push(value);
      changed();
    });
  } catch ({ status, message }) {
    turn.error = { status, message };
  }
  store();
  changed();
}
