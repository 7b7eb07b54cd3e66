package traffic

import "fmt"

func desktopAgents(version int) []string {
	const (
		windows = "Windows NT 10.0; Win64; x64"
		mac     = "Macintosh; Intel Mac OS X 10_15_7"
		chrome  = "Mozilla/5.0 (%s) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36"
		firefox = "Mozilla/5.0 (%s; rv:%[2]d.0) Gecko/20100101 Firefox/%[2]d.0"
	)
	return []string{
		fmt.Sprintf(chrome, windows, version),
		fmt.Sprintf(chrome+" Edg/%[2]d.0.0.0", windows, version),
		fmt.Sprintf(chrome, mac, version),
		fmt.Sprintf(chrome, windows, version-1),
		"Mozilla/5.0 (" + mac + ") AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15",
		fmt.Sprintf(firefox, windows, version+2),
		fmt.Sprintf(chrome, mac, version-1),
		fmt.Sprintf(chrome, "X11; Linux x86_64", version),
		fmt.Sprintf(firefox, "X11; Linux x86_64", version+2),
		fmt.Sprintf(chrome, windows, 109),
		fmt.Sprintf(firefox, windows, 128),
	}
}

func phoneAgents(version int) []string {
	const (
		android = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) %sChrome/%d.0.0.0 Mobile Safari/537.36"
		iphone  = "Mozilla/5.0 (iPhone; CPU iPhone OS %[1]d_%[2]d like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/%[1]d.%[2]d Mobile/15E148 Safari/604.1"
	)
	return []string{
		fmt.Sprintf(android, "", version),
		fmt.Sprintf(iphone, 18, 5),
		fmt.Sprintf(android, "", version-1),
		fmt.Sprintf(iphone, 18, 3),
		fmt.Sprintf(android, "SamsungBrowser/28.0 ", 130),
		fmt.Sprintf(iphone, 17, 6),
		fmt.Sprintf(iphone, 16, 7),
		fmt.Sprintf("Mozilla/5.0 (Android 14; Mobile; rv:%[1]d.0) Gecko/%[1]d.0 Firefox/%[1]d.0", version+2),
	}
}

// libraryAgents serve partners and attackers alike, so a library's name alone proves nothing.
var libraryAgents = []string{
	"python-requests/2.32.3", "Go-http-client/1.1", "curl/8.5.0", "okhttp/4.12.0", "axios/1.7.9",
	"Apache-HttpClient/4.5.14 (Java/17.0.12)", "Python/3.12 aiohttp/3.10.5", "Wget/1.21.4",
}

var pollerAgents = []string{"okhttp/4.12.0", "curl/8.5.0", "Blackbox Exporter/0.25.0", "FeedReader/2.4 (+https://reader.example/about)", "Go-http-client/1.1"}

const (
	searchEngineAgent = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	smallCrawlerAgent = "Mozilla/5.0 (compatible; PriceIndexBot/1.3; +https://prices.example/bot)"
)
