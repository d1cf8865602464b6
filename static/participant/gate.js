// Starts the study, or turns a browser that is too old away before consent. This file alone is ES5, for them to read.
// biome-ignore-all lint/complexity/useArrowFunction: ES5
// biome-ignore-all lint/style/useTemplate: ES5

(function () {
  /** @param {string} id */
  function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
  }

  var setup = JSON.parse(byId("setup").textContent || "");
  var main = /** @type {string} */ (byId("gate").getAttribute("data-main"));

  /** @param {string} key */
  function say(key) {
    return setup.words[key].replace("{platform}", setup.platform);
  }

  /**
   * @param {string} tag
   * @param {string} text
   * @param {string} [className]
   */
  function add(tag, text, className) {
    var node = document.createElement(tag);
    node.textContent = text;
    node.className = className || "";
    return byId("notice").appendChild(node);
  }

  /** @param {string} key */
  function message(key) {
    byId("screen").innerHTML = '<div id="notice" class="sheet"></div>';
    add("h1", say(key + "_title"));
    add("p", say(key));
  }

  /** @param {{code: string, url: string, advice?: string}} exit */
  function showExit(exit) {
    message("incompatible_device");
    if (exit.advice) add("p", say(exit.advice));
    if (exit.code) {
      add("p", say("your_code"), "code-label");
      add("p", exit.code, "code").id = "code";
    }
    if (exit.url) {
      add("a", say("return_to"), "button primary").setAttribute("href", exit.url);
    }
  }

  function leave() {
    var count = !/[?&]pass=/.test(location.search) && history.state !== "left";
    var request = new XMLHttpRequest();
    history.replaceState("left", "");
    request.open("POST", "/api/participant/studies/" + setup.study + "/leave");
    request.onloadend = function () {
      byId("offline").hidden = request.status === 200;
      if (request.status === 200) showExit(JSON.parse(request.responseText));
      else setTimeout(leave, 2000);
    };
    request.send(JSON.stringify({ outcome: "incompatible_device", count: count }));
  }

  function turnAway() {
    message("old_browser");
    add("button", say("leave"), "button").onclick = leave;
  }

  /** @param {ErrorEvent} event */
  function onError(event) {
    // An extension's or an app's own scripts can fail on this page too.
    if (!(event.error instanceof SyntaxError) || event.filename.indexOf(main.replace("main.js", "")) < 0) return;
    event.preventDefault();
    turnAway();
  }

  /** @param {string} url */
  function load(url) {
    var script = document.createElement("script");
    script.type = "module";
    script.src = url;
    script.onerror = function () {
      message("failed");
    };
    document.head.appendChild(script);
  }

  function start() {
    addEventListener("error", onError);
    [main].concat(setup.modules).forEach(load);
  }

  // The newest things that the page needs: Chrome got the first in 92, Firefox the second in 98, Safari both in 15.4.
  if ("at" in Array.prototype && "showModal" in document.createElement("dialog")) start();
  else turnAway();
})();
