/* A small program with a varied profile, for the pictures of the Functions pane. */
#include <algorithm>
#include <map>
#include <string>
#include <vector>

using Numbers = std::vector<unsigned>;

static unsigned mix(unsigned x)
{
	x = (x ^ x >> 15) * 2654435761U;
	return x ^ x >> 13;
}

[[gnu::noinline]] Numbers generate(unsigned seed)
{
	Numbers numbers;

	while (numbers.size() < 100000)
		numbers.push_back(seed = mix(seed + 1));
	return numbers;
}

[[gnu::noinline]] unsigned checksum(const Numbers &numbers)
{
	unsigned sum = 0;

	for (int round = 0; round < 8; round++)
		for (unsigned number : numbers)
			sum = mix(sum + number) % 1000003;
	return sum;
}

[[gnu::noinline]] size_t index_words(const Numbers &numbers)
{
	std::map<std::string, int> counts;

	for (unsigned number : numbers) {
		std::string word = "word number " + std::to_string(number % 5000);

		counts[word]++;
	}
	return counts.size();
}

int main()
{
	for (unsigned seed = 1;;) {
		Numbers numbers = generate(seed);

		seed += index_words(numbers);
		std::sort(numbers.begin(), numbers.end());
		seed += checksum(numbers);
	}
}
