# Headless Chromium on a local page, which draws and sorts a table for ten seconds, then closes itself.

prepare() {
  export DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled:
  cat > page.html <<'HTML'
<!doctype html>
<canvas width="600" height="300"></canvas>
<table></table>
<script>
  const pen = document.querySelector('canvas').getContext('2d');
  function draw(timeMs) {
    const values = Array.from({ length: 200 }, (_, i) => 150 + 140 * Math.sin(i / 10 + timeMs / 300));
    pen.clearRect(0, 0, 600, 300);
    values.forEach((value, i) => pen.fillRect(3 * i, value, 2, 300));
    document.querySelector('table').innerHTML = values.sort().map((value) => `<tr><td>${value}`).join('');
    if (timeMs < 10000) return requestAnimationFrame(draw);
    console.log('All is drawn');
    window.close();
  }
  requestAnimationFrame(draw);
</script>
HTML
}

run() {
  watched chromium --headless --no-sandbox --no-first-run --enable-logging=stderr --user-data-dir="$PWD/profile" \
    --disable-background-networking --disable-component-update --disable-sync --disable-quic --no-proxy-server \
    --host-resolver-rules='MAP * ~NOTFOUND' "file://$PWD/page.html"
  grep -q 'All is drawn' out
}
