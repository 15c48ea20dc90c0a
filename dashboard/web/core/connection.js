// Streamlit answers a lost connection with a dialog that stops the work and blames the internet.

const AWAY = '[data-test-connection-state]:not([data-test-connection-state="CONNECTED"])';

/** Say whether Streamlit has lost its connection to the server. */
export function serverIsAway() {
  return Boolean(document.querySelector(AWAY));
}

const dialogs = new MutationObserver(() => {
  const close = document.querySelector('[data-testid="stDialog"] button[aria-label="Close"]');
  if (serverIsAway() && close instanceof HTMLElement) close.click();
});

/** From now on, close Streamlit's dialog whenever it opens. Our own pages say it in their own words. */
export function closeConnectionDialogs() {
  dialogs.observe(document.body, { childList: true });
}
