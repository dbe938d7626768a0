"""A person in front of the page: what they do with the mouse and the keyboard, and what they see."""

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

DESKTOP, PHONE = (1360, 800), (375, 667)


class Reader:
    def __init__(self, driver, folder):
        self.driver, self._folder, self._pages = driver, folder, 0

    def open(self, html, link="", size=DESKTOP):
        self._pages += 1
        path = self._folder / f"page-{self._pages}.html"
        path.write_text(html)
        self.resize(size)
        # WebDriver's `get` does not wait for a page whose address has the same fragment as the one before.
        self.driver.browsing_context.navigate(self.driver.current_window_handle, f"{path.as_uri()}#{link}", "complete")
        assert self.text("#count"), "the page's script did not run to its end"
        return self

    def open_again(self):
        self.driver.get(self.driver.current_url.partition("#")[0])

    def as_printed(self, look):
        """What `look` returns between the two events that a browser sends around a print."""
        self.driver.execute_script("dispatchEvent(new Event('beforeprint'))")
        try:
            return look()
        finally:
            self.driver.execute_script("dispatchEvent(new Event('afterprint'))")

    def resize(self, size):
        viewport = {"width": size[0], "height": size[1]}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def tile(self, name):
        return self.find(f'.tile[data-node="{name}"]')

    def click(self, text):
        self.driver.find_element(By.XPATH, f'//button[starts-with(., "{text}")]').click()

    def choose(self, menu, text):
        Select(self.find(f"#{menu}")).select_by_visible_text(text)

    def search(self, *keys):
        self.find("#filter").clear()
        self.find("#filter").send_keys(*keys)

    def paste_filter(self, text):
        """As `search`, in one step where typing takes one for each key."""
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.driver.execute_script(script, self.find("#filter"), text)

    def press(self, *keys, holding=None):
        actions = ActionChains(self.driver)
        (actions.key_down(holding).send_keys(*keys).key_up(holding) if holding else actions.send_keys(*keys)).perform()

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def each(self, selector, expression):
        """The value of a JavaScript expression in `e`, for every element that the selector finds."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        return self.each(selector, "e.innerText.trim()")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def tiles(self, look=""):
        return self.each(f".tile{look and '.'}{look}", "e.dataset.node")

    def paint(self, name):
        """How a tile is really drawn, whatever its classes say."""
        properties = ("background-color", "background-image", "border-top-color", "border-top-style", "box-shadow")
        return tuple(self.tile(name).value_of_css_property(each) for each in properties)

    def sees(self, element):
        """Whether its middle is within the window, and neither covered nor scrolled away."""
        script = """const box = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))"""
        return self.driver.execute_script(script, element)

    def overflowing(self):
        """The text of whatever is wider than its box: the page itself, a card or a tile."""
        boxes = "html, #map, main .card, .tile, .tile > *, .command"
        return [
            text for text in self.each(boxes, "e.scrollWidth > e.clientWidth + 1 && e.innerText.slice(0, 80)") if text
        ]
