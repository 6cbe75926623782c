export default {
  "help.title.playing": "Näin pelaat",
  "help.title.cards": "Korttien arvot",
  "help.title.wagers": "Panokset ja voitot",
  "help.title.drawing": "Kolmas kortti",
  "help.title.shoe": "Korttikenkä",
  "help.title.roads": "Tulostaulut",
  "help.title.interruptions": "Keskeytykset ja häiriöt",
  "help.title.about": "Tietoa pelistä",
  "help.will_change": "Pöydän säännöt tai rajat muuttuvat seuraavasta kengästä alkaen. Tässä ovat nyt voimassa olevat.",
  "help.limits_will_change": "Pöydän rajat muuttuvat seuraavasta kierroksesta alkaen. Tässä ovat nyt voimassa olevat.",
  "help.aim":
    "Pelissä jaetaan kaksi kättä, Pelaaja ja Pankki. Käsi, jonka summa on lähempänä yhdeksää, voittaa. Panostat lopputulokseen ennen jakoa. Kyseessä on onnenpeli: kortit nostetaan kiinteiden sääntöjen mukaan, eikä mikään taito tai järjestelmä vaikuta niihin.",
  "help.free_play":
    "Tämä on ilmaispeli. Säännöt ja todennäköisyydet ovat samat kuin rahapelissä, mutta et voi voittaa etkä hävitä rahaa.",
  "help.chips":
    "Valitse pelimerkki ja aseta se napauttamalla panosaluetta. ”{undo}” poistaa viimeisimmän merkin, ”{repeat}” asettaa edellisen panoksesi uudelleen ja ”{double}” kaksinkertaistaa merkkisi. Rahaa ei veloiteta ennen kuin vahvistat panoksen.",
  "help.solo": "Pöytä on vain sinun, eikä siinä ole aikarajaa. Kun jaat kortit, vahvistat samalla panoksesi.",
  "help.timed": {
    one: "Kierroksen panostusaika on {count} sekunti. Merkit, joita ei ole siihen mennessä vahvistettu, eivät ole pelissä.",
    other: "Kierroksen panostusaika on {count} sekuntia. Merkit, joita ei ole siihen mennessä vahvistettu, eivät ole pelissä.",
  },
  "help.untimed": "Pöydässä ei ole aikarajaa. Panostaa voi, kunnes kierroksen kortit jaetaan.",
  "help.take_back":
    "Voit perua panoksen panostusaikana, paitsi jos pöydän muut panokset ylittäisivät silloin pöydän rajan.",
  "help.seats":
    "Tarvitset paikan, jotta voit panostaa. Se, jolla kenkä on, saa jakaa. Kenkä siirtyy eteenpäin, kun Pelaaja voittaa tai kun kengän haltija luovuttaa sen tai poistuu. Jakaja ei vaikuta kortteihin.",
  "help.values":
    "Ässän arvo on 1. Kortit 2–9 ovat numeronsa arvoisia. Kymppien, jätkien, rouvien ja kuninkaiden arvo on 0.",
  "help.totals":
    "Käden summasta lasketaan vain viimeinen numero: 7 ja 8 ovat yhteensä 15, joten summa on 5. Kahdella ensimmäisellä kortilla saatu 8 tai 9 on luonnollinen käsi.",
  "help.draw.natural":
    "Kumpikin käsi saa kaksi korttia vuorotellen, Pelaaja ensin. Jos jompikumpi käsi on luonnollinen, lisäkortteja ei nosteta.",
  "help.draw.player": "Pelaaja nostaa kolmannen kortin summilla {totals} ja muuten jää.",
  "help.draw.player_never": "Pelaaja ei koskaan nosta kolmatta korttia.",
  "help.draw.banker": "Jos Pelaaja jää, Pankki nostaa summilla {totals} ja muuten jää.",
  "help.draw.banker_never": "Jos Pelaaja jää, myös Pankki jää.",
  "help.draw.table": "Jos Pelaaja nostaa, Pankki toimii oman summansa ja Pelaajan kolmannen kortin arvon mukaan:",
  "help.draw.total": "Pankin summa",
  "help.draw.draws": "Nostaa, jos kortti on",
  "help.draw.stands": "Jää, jos kortti on",
  "help.draw.always": "aina",
  "help.draw.never": "ei koskaan",
  "help.pays":
    "Voittava panos maksetaan ilmoitetulla kertoimella, ja saat lisäksi panoksesi takaisin. Kertoimella 8:1 panos 1 voittaa 8. Jokainen panos ratkaistaan erikseen ja maksetaan enintään yhden rivin mukaan. Muissa kuin mainituissa tapauksissa panos häviää.",
  "help.wins.player": "Pelaajalla on suurempi summa",
  "help.wins.banker": "Pankilla on suurempi summa",
  "help.wins.tie": "Käsien summat ovat samat",
  "help.wins.player_pair": "Pelaajan kaksi ensimmäistä korttia ovat pari, esimerkiksi kaksi kuningasta",
  "help.wins.banker_pair": "Pankin kaksi ensimmäistä korttia ovat pari, esimerkiksi kaksi kuningasta",
  "help.wins.either_pair": "Toisen tai kummankin käden kaksi ensimmäistä korttia ovat pari",
  "help.wins.perfect_pair": "Toisen tai kummankin käden kaksi ensimmäistä korttia ovat samaa maata oleva pari",
  "help.wins.dragon_7": "Pankki voittaa kolmen kortin summalla 7",
  "help.wins.panda_8": "Pelaaja voittaa kolmen kortin summalla 8",
  "help.wins.small": "Kortteja jaetaan yhteensä neljä",
  "help.wins.big": "Kortteja jaetaan yhteensä viisi tai kuusi",
  "help.wins.super_6": "Pankki voittaa summalla 6",
  "help.wins_tie_at": "Kummankin käden summa on {total}",
  "help.otherwise.banker": "Pankki voittaa muulla tavalla",
  "help.otherwise.perfect_pair": "Vain toisen käden kaksi ensimmäistä korttia ovat samaa maata oleva pari",
  "help.line.win_with_6": "Pankki voittaa summalla 6",
  "help.line.win_with_three_card_7": "Pankki voittaa kolmen kortin summalla 7",
  "help.line.both_hands": "Kummankin käden kaksi ensimmäistä korttia ovat samaa maata oleva pari",
  "help.line.natural": "{hand} voittaa luonnollisella kädellä",
  "help.line.natural_tie": "Kaksi luonnollista kättä päätyy tasapeliin",
  "help.line.two_cards": "Pankki voittaa kahden kortin summalla 6",
  "help.line.three_cards": "Pankki voittaa kolmen kortin summalla 6",
  "help.line_by": "{hand} voittaa {points} pisteen erolla ilman luonnollista kättä",
  "help.commission": "Kertoimessa on huomioitu komissio, joka on {share} voitosta.",
  "help.no_commission": "Komissiota ei peritä.",
  "help.ties.returned": "Tasapelissä panos palautetaan.",
  "help.ties.lost": "Tasapelissä panos häviää.",
  "help.ties.naturals-returned":
    "Tasapelissä panos häviää, paitsi jos molemmat kädet ovat luonnollisia. Silloin se palautetaan.",
  "help.last_coup": "Panoksen voi asettaa vain kengän {last}. jakoon asti.",
  "help.multiple": "Panoksen on oltava jaollinen summalla {amount}.",
  "help.least": "Vähimmäispanos",
  "help.most": "Enimmäispanos",
  "help.no_most": "ei rajaa",
  "help.chance": "Voittomahdollisuus",
  "help.return": "Palautusprosentti",
  "help.low_return": "Matala palautus: tämä panos palauttaa keskimäärin alle {share} panostetusta summasta.",
  "help.no_odds": "Voittomahdollisuuksia ja palautusprosentteja ei voitu ladata. Sulje ohje ja avaa se uudelleen.",
  "help.rounded":
    "Kunkin panoksen voitto pyöristetään alaspäin, ja tarkkuus on {amount}. Tämä pienentää hyvin pienten panosten palautusta.",
  "help.not_rounded": "Voittoja ei pyöristetä. Pöytä hyväksyy vain panokset, joiden voitto voidaan maksaa tasan.",
  "help.limits":
    "Enimmäispanos koskee kaikkia saman panosalueen panoksiasi yhdellä kierroksella. Pöytä voi hylätä panoksen myös silloin, kun kierroksen panokset yhteensä saavuttavat pöydän oman rajan.",
  "help.one_hand": "Et voi panostaa samalla kierroksella sekä Pelaajaan että Pankkiin.",
  "help.return_means":
    "Palautusprosentti kertoo, kuinka suuri osa panoksista maksetaan keskimäärin takaisin hyvin monen kierroksen aikana. Se on laskettu täyden kengän kaikista mahdollisista jaoista ennen pyöristystä. Oma tuloksesi voi poiketa siitä paljon.",
  "help.decks":
    "Kengässä on {decks} pakkaa, joissa kussakin on 52 korttia, yhteensä {cards} korttia ilman jokereita. Tietokone sekoittaa kortit satunnaisesti. Jaettu kortti ei palaa kenkään.",
  "help.burn":
    "Kengän alussa käännetään yksi kortti ja poltetaan sen osoittama määrä kortteja: ässällä 1, kympillä tai kuvakortilla 10. Näillä korteilla ei pelata.",
  "help.no_burn": "Kortteja ei polteta.",
  "help.cut":
    "Katkaisukortin takana on {cards} korttia. Ensimmäinen kierros, jonka alkaessa kortteja on jäljellä enintään tämän verran, on kengän viimeinen. Sen jälkeen sekoitetaan uusi kenkä.",
  "help.every_coup": "Jokaiseen jakoon sekoitetaan uusi kenkä.",
  "help.commitment":
    "Kasino julkaisee jokaisesta kengästä ennen sekoitusta sitoumuksen, eräänlaisen sormenjäljen, ja voit lisätä sekoitukseen oman siemenluvun. Jokaisen kierroksen jälkeen tämä sivu tarkistaa kortit ja voitonmaksusi sitoumusta vasten.",
  "help.sandbox": "Tämä on testipöytä. Sen kortit tiedetään etukäteen, joten siinä ei saa pelata rahasta.",
  "help.beacon":
    "Kierroksen kortit riippuvat myös julkisesta satunnaisluvusta, joka julkaistaan vasta panostuksen päätyttyä. Siksi kortit jaetaan muutaman sekunnin viiveellä.",
  "help.changes":
    "Säännöt muuttuvat vain kenkien välissä ja rajat vain kierrosten välissä. Kasino voi päättää kengän etuajassa, mutta ei kesken kierroksen. Panos ratkaistaan niillä säännöillä, jotka olivat voimassa sitä asetettaessa.",
  "help.roads":
    "Tulostaulut näyttävät tämän kengän aiemmat tulokset. Ne eivät ennusta seuraavaa: voittoputki ei tarkoita, että olisi kummankaan käden vuoro.",
  "help.beads":
    "Helmitaulussa on sarakkeittain merkki jokaisesta tuloksesta: sininen on Pelaaja, punainen Pankki ja vihreä tasapeli. Suuri tie aloittaa uuden sarakkeen voittajan vaihtuessa ja merkitsee tasapelin edellisen voiton kohdalle.",
  "help.derived_roads":
    "Kolme pientä taulua vertaavat suuren tien viimeisintä saraketta yhtä, kahta ja kolmea saraketta aiempaan. Niissä punainen tarkoittaa, että kuvio toistuu, ja sininen, ettei se toistu. Värit eivät tarkoita käsiä.",
  "help.lost":
    "Jos yhteys katkeaa tai suljet sivun, hyväksytty panos pysyy voimassa. Se ratkaistaan ilman sinua, ja näet tuloksen pelihistoriasta. Panoksesta, joka ei ehtinyt pöytään, ei veloiteta mitään.",
  "help.lost_solo":
    "Jos yhteys katkeaa tai suljet sivun, hyväksytty panos pysyy voimassa, ja voit pelata kierroksen loppuun palattuasi. 10 minuutin kuluttua kasino jakaa kortit puolestasi, ja näet tuloksen pelihistoriasta. Panoksesta, joka ei ehtinyt pöytään, ei veloiteta mitään.",
  "help.restart":
    "Kasinon käyttökatkon jälkeen avoin kierros voidaan jakaa heti siihen asetetuilla panoksilla, ja uusi kenkä voi alkaa.",
  "help.void": {
    one: "Kasino voi mitätöidä kierroksen panostusaikana. Jos häiriö estää suljetun kierroksen jakamisen, kasino voi mitätöidä sen {count} minuutin kuluttua. Kummassakin tapauksessa kaikki panokset palautetaan. Jaettua kierrosta ei voi mitätöidä.",
    other: "Kasino voi mitätöidä kierroksen panostusaikana. Jos häiriö estää suljetun kierroksen jakamisen, kasino voi mitätöidä sen {count} minuutin kuluttua. Kummassakin tapauksessa kaikki panokset palautetaan. Jaettua kierrosta ei voi mitätöidä.",
  },
  "help.complaint":
    "Jos epäilet virhettä panoksessa, ota yhteyttä kasinoon ja ilmoita pelihistoriassa näkyvä panoksen tunnus.",
  "help.risk":
    "Rahapelit on tarkoitettu vain täysi-ikäisille, ja ne voivat aiheuttaa riippuvuutta. Pelaa vain rahalla, jonka sinulla on varaa hävitä.",
  "help.version": "Pöytä: {table}. Ohjelmisto: Sabot {version}.",
};
