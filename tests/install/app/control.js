/** Takes the steps that the test's server asks for, and reports each one's result with the next request. */
export async function takeSteps(steps) {
  const control = new URLSearchParams(location.search).get('control');
  const problems = [];
  addEventListener('error', ({ message }) => problems.push(message));
  addEventListener('unhandledrejection', ({ reason }) => problems.push(String(reason)));
  addEventListener('securitypolicyviolation', ({ blockedURI }) => problems.push(`blocked ${blockedURI}`));
  for (let result; ;) {
    const body = JSON.stringify({ result, problems: problems.splice(0) });
    const { step, argument } = await (await fetch(control, { method: 'POST', body })).json();
    result = await steps[step](argument).catch(String);
  }
}
