-- Facts about a request, which add up to the marks of its event (daemon/event/traits.go says what each means).

return {
  BROWSER = 1,
  CRAWLER = 2,
  POSING = 4,
  PAGE = 8,
  ASSET = 16,
  ICON = 32,
  REFERRED = 64,
  WRITE = 128,
  LOGGED_OUT = 256,
  WRONG_ANSWER = 512,
  DIRECT = 1024,
  NEW_CONNECTION = 2048,
  RELAYED = 4096,
}
