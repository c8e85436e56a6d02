// The page that DJI Pilot 2 opens. It is apart from the console, and keeps to ES2017, since a controller's browser is years old.
const english = {
  tenant: "Tenant",
  user: "User",
  password: "Password, or a token with no user",
  signIn: "Sign in and connect",
  signOut: "Disconnect and sign out",
  retry: "Try again",
  notInPilot: "Open this page in DJI Pilot 2, under Cloud Service, Open Platforms.",
  noAnswer: "The server did not answer.",
  noBroker: "This server's MQTT broker is off. Its operator switches it on with --mqtt-listen.",
  refused: (call, why) => `DJI Pilot 2 refused ${call}: ${why}`,
  connecting: (url) => `Connecting to ${url}…`,
  connected: (tenant) => `Connected to ${tenant}. You can leave this page and fly.`,
  noAircraft: "No aircraft is connected. Switch it on while this page is open, once for each aircraft.",
  aircraft: (name) => `Reporting for ${name}.`,
  unapproved: (name) => `Reporting for ${name}. It is not approved, so a flight will raise an alert.`,
};
const chinese = {
  tenant: "租户",
  user: "用户",
  password: "密码（或不填用户，直接填令牌）",
  signIn: "登录并连接",
  signOut: "断开并退出",
  retry: "重试",
  notInPilot: "请在 DJI Pilot 2 的“云服务 › 开放平台”中打开此页面。",
  noAnswer: "服务器没有响应。",
  noBroker: "此服务器的 MQTT 代理未开启，请运维人员用 --mqtt-listen 开启。",
  refused: (call, why) => `DJI Pilot 2 拒绝了 ${call}：${why}`,
  connecting: (url) => `正在连接 ${url}…`,
  connected: (tenant) => `已连接到 ${tenant}，可以离开此页面开始飞行。`,
  noAircraft: "未连接飞行器。每架飞行器首次使用时，请在此页面打开期间开机。",
  aircraft: (name) => `正在上报 ${name}。`,
  unapproved: (name) => `正在上报 ${name}。它尚未获批，飞行将触发告警。`,
};
const t = navigator.language.startsWith("zh") ? chinese : english;
const tokenName = "DJI Pilot 2";
const lookEveryMs = 3000;

const element = (selector) => document.querySelector(selector);
const say = (selector, text) => (element(selector).textContent = text);
const form = element("form");
let bearer, watch;
let position = ""; // of the last write, so that a list shows it

async function api(method, path, body) {
  const headers = Object.assign({ "Content-Type": "application/json" }, bearer && { Authorization: `Bearer ${bearer}` });
  const response = await fetch(`/api/v1${path}`, { method, headers, credentials: "same-origin", body: JSON.stringify(body) }).catch(() => {
    throw new Error(t.noAnswer);
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw Object.assign(new Error(answer.detail || t.noAnswer), { status: response.status });
  position = response.headers.get("Log-Position") || position;
  return answer;
}

// A call answers with JSON text that holds a code and the data. Some are documented as answering with a bare value.
function pilot(call, ...values) {
  const text = window.djiBridge[call](...values);
  if (!/^\s*\{/.test(text)) return text;
  const { code, message, data } = JSON.parse(text);
  if (code !== 0) throw new Error(t.refused(call, message || code));
  return data;
}

async function findDevice(serial) {
  const { items } = await api("GET", `/devices?q=${encodeURIComponent(serial)}${position && `&after=${encodeURIComponent(position)}`}`);
  const bearsIt = ({ id, status, identifiers = {} }) => status !== "retired" && (identifiers.dji || id).toUpperCase() === serial.toUpperCase();
  return items.find(bearsIt);
}

const register = (serial, kind, more) => api("POST", "/devices", Object.assign({ id: serial, kind, identifiers: { dji: serial } }, more));

// The controller keeps its token, so that a pilot who does not own it can use it too.
async function controllerOf(tenant) {
  const serial = pilot("platformGetRemoteControllerSN");
  const key = `skyledger.pilot2.${tenant}.${serial}`;
  const kept = JSON.parse(localStorage.getItem(key));
  const found = await findDevice(serial);
  if (kept && (!found || (found.tokens || []).some(({ id }) => id === kept.tokenId))) return kept;

  const { id, tokens = [] } = found || (await register(serial, "equipment"));
  for (const former of tokens.filter(({ name }) => name === tokenName))
    await api("POST", `/devices/${id}/tokens/${former.id}/revoke`, { reason: "The controller has lost it." });
  const { token, tokenId } = await api("POST", `/devices/${id}/tokens`, { name: tokenName });
  localStorage.setItem(key, JSON.stringify({ id, token, tokenId }));
  return { id, token };
}

async function pair(serial, controllerId) {
  const aircraft = (await findDevice(serial)) || (await register(serial, "drone", { gatewayIds: [controllerId] }));
  const gatewayIds = aircraft.gatewayIds || [];
  if (!gatewayIds.includes(controllerId)) await api("PATCH", `/devices/${aircraft.id}`, { gatewayIds: gatewayIds.concat(controllerId) });
  say("#aircraft", (aircraft.status === "active" ? t.aircraft : t.unapproved)(aircraft.name || aircraft.id));
}

function watchAircraft(controllerId) {
  let seen;
  function look() {
    let serial = "";
    try {
      serial = pilot("platformGetAircraftSN") || "";
    } catch (_) {
      // It may fail while there is none.
    }
    if (serial === seen) return;
    say("#aircraft", (seen = serial) ? "" : t.noAircraft);
    if (serial) pair(serial, controllerId).catch(fail);
  }
  watch = setInterval(look, lookEveryMs);
  look();
}

function show(signedIn) {
  clearInterval(watch);
  [form.hidden, element("#actions").hidden] = [signedIn, !signedIn];
  for (const selector of ["#link", "#aircraft", "[role=alert]"]) say(selector, "");
}

function fail(error) {
  if (error.status === 401) show(false);
  say("[role=alert]", error.message);
}

async function connect() {
  const { tenantId, userId } = await api("GET", "/me");
  show(true);
  const { appId, appKey, license, workspaceId, brokerUrl } = await api("GET", "/dji/pilot");
  if (!brokerUrl) throw new Error(t.noBroker);
  pilot("platformVerifyLicense", appId, appKey, license);
  const controller = await controllerOf(tenantId);

  window.onBrokerState = (connected) => {
    if (String(connected) !== "true") return say("#link", t.connecting(brokerUrl));
    pilot("platformSetWorkspaceId", workspaceId);
    pilot("platformSetInformation", "Skyledger", tenantId, userId);
    say("#link", t.connected(tenantId));
  };
  window.onBrokerState(false);
  const settings = { host: brokerUrl, username: controller.id, password: controller.token, connectCallback: "onBrokerState" };
  pilot("platformLoadComponent", "thing", JSON.stringify(settings));
  watchAircraft(controller.id);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [tenantId, userId, password] = ["tenantId", "userId", "password"].map((name) => form.elements[name].value);
  form.elements.password.value = "";
  bearer = userId ? undefined : password;
  Promise.resolve(bearer || api("POST", "/session", { tenantId: tenantId.trim(), userId: userId.trim(), password })).then(connect).catch(fail);
});
element("#retry").addEventListener("click", () => connect().catch(fail));
element("#sign-out").addEventListener("click", () => {
  window.djiBridge.platformUnloadComponent("thing");
  const ended = bearer ? Promise.resolve((bearer = undefined)) : api("POST", "/session/end", {});
  ended.then(() => show(false), fail);
});

document.documentElement.lang = t === chinese ? "zh-CN" : "en";
for (const label of document.querySelectorAll("[data-text]")) label.textContent = t[label.dataset.text];
if (window.djiBridge) connect().catch((error) => (error.status === 401 ? show(false) : fail(error)));
else say("[role=alert]", t.notInPilot);
