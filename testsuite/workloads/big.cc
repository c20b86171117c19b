// Something for a compiler to work at for a few seconds: templates, and much of the library.
#include <algorithm>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

template <int Kind> struct Record {
	std::string name;
	std::variant<int, double, std::string> value;
};

template <int Kind> std::string summarise(const std::string &text)
{
	std::map<std::string, std::vector<Record<Kind>>> by_name;
	std::unordered_map<int, std::shared_ptr<Record<Kind>>> by_length;
	std::regex word("[a-z]+");
	std::ostringstream out;

	for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at) {
		by_name[at->str()].push_back({ at->str(), Kind });
		by_length[static_cast<int>(at->length())] = std::make_shared<Record<Kind>>();
	}
	for (auto &[name, records] : by_name) {
		std::stable_sort(records.begin(), records.end(),
				 [](const auto &a, const auto &b) { return a.value < b.value; });
		std::visit([&](const auto &value) { out << value; }, records.front().value);
	}
	if constexpr (Kind > 0)
		out << std::async([&] { return summarise<Kind - 1>(text); }).get();
	return out.str();
}

int main()
{
	std::string line;

	while (std::getline(std::cin, line))
		std::cout << summarise<2>(line) << '\n';
}
